// What the browser says about itself and its GPU.

import { timerResolutionMs } from "./timing.js";

const SOFTWARE = /swiftshader|llvmpipe|lavapipe|softpipe|software|basic render/i;

export async function describeBrowser() {
  const hints = await navigator.userAgentData?.getHighEntropyValues(["fullVersionList", "platformVersion"]);
  const brands = hints?.fullVersionList.filter(({ brand }) => !/^Not.A.Brand$/i.test(brand)) ?? [];
  const chromium = brands.find(({ brand }) => brand === "Chromium");
  const product = brands.find((brand) => brand !== chromium) ?? chromium;
  return {
    browser: product ? `${product.brand} ${product.version}` : navigator.userAgent,
    engine: chromium ? `Blink ${chromium.version}` : null,
    browser_os: hints ? `${hints.platform} ${hints.platformVersion}`.trim() : navigator.platform,
    user_agent: navigator.userAgent,
    cross_origin_isolated: crossOriginIsolated,
    timer_resolution_ms: timerResolutionMs(),
  };
}

function renderer(gl) {
  const names = gl?.getExtension("WEBGL_debug_renderer_info");
  return gl?.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER) ?? null;
}

export function describeGpu(backend, gl, device) {
  if (device) {
    const info = device.adapterInfo ?? ort.env.webgpu.adapter?.info;
    if (!info) throw new Error("this browser does not say which GPU runs WebGPU; update it");
    const gpu = [info.vendor, info.architecture, info.description].filter(Boolean).join(" ");
    return { gpu, software_gpu: Boolean(info.isFallbackAdapter) || SOFTWARE.test(gpu) };
  }
  const gpu = renderer(gl ?? new OffscreenCanvas(1, 1).getContext("webgl"));
  return backend === "wasm" ? { gpu } : { gpu, software_gpu: SOFTWARE.test(gpu) };
}
