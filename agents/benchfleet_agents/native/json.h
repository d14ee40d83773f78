// JSON, as far as the protocol needs it. Anything malformed or of the wrong kind ends in `fail`.
#pragma once
#include "text.h"

typedef enum { JSON_NULL, JSON_BOOL, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT } JsonKind;

typedef struct Json {
    JsonKind kind;
    const char *key;  // its name in the object that holds it
    const char *string;
    double number;
    struct Json *items;
    size_t count;
} Json;

const Json *json_parse(const char *source);
const Json *json_as(const Json *value, JsonKind kind);
const Json *json_required(const Json *object, const char *key, JsonKind kind);
// A member that is absent or null reads as empty: no string, no items, zero.
const Json *json_optional(const Json *object, const char *key, JsonKind kind);

void json_add_string(Text *text, const char *string);
void json_add_base64(Text *text, const Text *bytes);
// Adds `"key": `, after a comma unless it is the object's first.
void json_add_key(Text *text, const char *key);
