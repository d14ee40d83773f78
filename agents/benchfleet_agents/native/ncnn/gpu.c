// Proves that a network is on Vulkan, since ncnn falls back to the CPU without a word. The C API can't list
// GPUs or layers, so this calls C++ functions that the library exports.
#include "link.h"
#include "net.h"

enum { VIRTUAL_GPU = 2 };  // discrete and integrated ones come before it, a CPU after
enum { INPUT_LAYER = 16, SPLIT_LAYER = 33 };

void choose_gpu(Wrapper *net, const Json *command, Text *environment) {
    int (*gpu_count)(void) = dlsym(ncnn.library, "_ZN4ncnn13get_gpu_countEv");
    if (!gpu_count) fail("this ncnn library was built without Vulkan");
    int (*default_gpu)(void) = ncnn_function("_ZN4ncnn21get_default_gpu_indexEv");
    void *(*gpu_info)(int) = ncnn_function("_ZN4ncnn12get_gpu_infoEi");
    const char *(*name_of)(void *) = ncnn_function("_ZNK4ncnn7GpuInfo11device_nameEv");
    int (*type_of)(void *) = ncnn_function("_ZNK4ncnn7GpuInfo4typeEv");
    void *(*open_gpu)(int) = ncnn_function("_ZN4ncnn14get_gpu_deviceEi");
    void (*set_gpu)(void *, int) = ncnn_function("_ZN4ncnn3Net17set_vulkan_deviceEi");

    int count = gpu_count();
    if (count < 1) fail("Vulkan isn't running: ncnn finds no GPU with a Vulkan driver");
    const Json *asked = json_optional(command, "gpu", JSON_NUMBER);
    double index = asked->kind == JSON_NUMBER ? asked->number : default_gpu();
    if (!(index >= 0 && index < count)) fail("there is no Vulkan GPU %.0f: ncnn finds %d", index, count);
    if (!open_gpu(index)) fail("Vulkan isn't running: ncnn can't open GPU %.0f", index);
    set_gpu(net->object, index);
    ncnn.option_set_use_vulkan_compute(ncnn.net_get_option(net), true);

    int type = type_of(gpu_info(index));
    json_add_key(environment, "gpu");
    text_format(environment, "%.0f", index);
    json_add_key(environment, "adapter");
    json_add_string(environment, name_of(gpu_info(index)));
    json_add_key(environment, "software_gpu");
    text_format(environment, type >= 0 && type <= VIRTUAL_GPU ? "false" : "true");
}

// A std::vector, in both libstdc++ and libc++. ncnn's own stand-in for it has a count in place of `end`.
typedef struct {
    void **begin, **end;
} Layers;

void count_layers(Wrapper *net, bool on_vulkan, Loaded *loaded) {
    if (on_vulkan && !ncnn.option_get_use_vulkan_compute(ncnn.net_get_option(net)))
        fail("Vulkan isn't running: ncnn fell back to the CPU");
    const Layers *(*layers_of)(void *) = ncnn_function("_ZNK4ncnn3Net6layersEv");
    const Layers *layers = layers_of(net->object);
    void **end = layers->end < layers->begin ? layers->begin + (size_t)layers->end : layers->end;
    loaded->nodes = loaded->cpu_fallback_nodes = 0;
    for (void **object = layers->begin; object < end; object++) {
        Wrapper layer = {*object};
        int type = ncnn.layer_get_typeindex(&layer);
        if (type == INPUT_LAYER || type == SPLIT_LAYER) continue;  // They compute nothing.
        loaded->nodes++;
        loaded->cpu_fallback_nodes += on_vulkan && !ncnn.layer_get_support_vulkan(&layer);
    }
    if (on_vulkan && loaded->cpu_fallback_nodes == loaded->nodes)
        fail("vulkan takes no layer of this network, so all of it would run on the CPU");
}
