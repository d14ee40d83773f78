// Asks the Vulkan loader which adapters there are, since a runtime may not say which one it uses.
#pragma once
#include "json.h"

// Adds `adapter` and `software_gpu` to a result's environment. Fails if there is no adapter.
void describe_vulkan_adapter(Text *environment);
