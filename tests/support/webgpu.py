"""A real WebGPU adapter for machines with no GPU: Chromium's SwiftShader."""

from importlib.util import find_spec
from pathlib import Path

from tests.support.parts import missing

SWIFTSHADER = Path("/usr/lib/chromium/vk_swiftshader_icd.json")


def software_adapter():
    """The environment variables that make the WebGPU plugin run on SwiftShader."""
    if find_spec("onnxruntime_ep_webgpu") is None:
        missing("the WebGPU plugin: pip install '.[webgpu]'")
    if not SWIFTSHADER.exists():
        missing("SwiftShader: apt-get install chromium libvulkan1")
    return {"ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1", "VK_ICD_FILENAMES": str(SWIFTSHADER)}
