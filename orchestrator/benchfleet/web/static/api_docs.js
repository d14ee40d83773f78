SwaggerUIBundle({url: "/docs/openapi.json", dom_id: "#api", defaultModelExpandDepth: 3, deepLinking: true, validatorUrl: null});
