#include "vulkan.h"

#include "link.h"

#ifdef __ANDROID__
#define LOADER "libvulkan.so"
#else
#define LOADER "libvulkan.so.1"
#endif

enum { MAX_ADAPTERS = 64, INSTANCE_REQUEST = 1 };
enum { INTEGRATED_GPU = 1, VIRTUAL_GPU = 3 };  // with discrete ones in between

typedef struct {
    uint32_t versions_and_ids[4], kind;
    char name[256];
    uint64_t rest[512];
} Properties;

void describe_vulkan_adapter(Text *environment) {
    void *loader = dlopen(LOADER, RTLD_NOW);
    if (!loader) fail("can't tell which GPU is in use: %s", dlerror());
    int (*new_instance)(const void *, const void *, void **) = dlsym(loader, "vkCreateInstance");
    int (*list)(void *, uint32_t *, void **) = dlsym(loader, "vkEnumeratePhysicalDevices");
    void (*describe)(void *, Properties *) = dlsym(loader, "vkGetPhysicalDeviceProperties");
    void (*destroy)(void *, const void *) = dlsym(loader, "vkDestroyInstance");

    uint64_t request[8] = {INSTANCE_REQUEST};
    void *instance, *adapters[MAX_ADAPTERS];
    uint32_t count = MAX_ADAPTERS;
    if (new_instance(request, NULL, &instance) != 0 || list(instance, &count, adapters) < 0 || !count)
        fail("can't tell which GPU is in use: Vulkan lists no adapter");
    Text hardware = {0}, software = {0};
    for (uint32_t index = 0; index < count; index++) {
        Properties adapter;
        describe(adapters[index], &adapter);
        Text *names = adapter.kind >= INTEGRATED_GPU && adapter.kind <= VIRTUAL_GPU ? &hardware : &software;
        text_format(names, "%s%s", names->length ? " or " : "", adapter.name);
    }
    destroy(instance, NULL);

    // Runtimes take hardware where there is any.
    json_add_key(environment, "adapter");
    json_add_string(environment, hardware.length ? hardware.data : software.data);
    json_add_key(environment, "software_gpu");
    text_format(environment, hardware.length ? "false" : "true");
}
