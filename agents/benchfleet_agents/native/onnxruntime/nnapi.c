// The NNAPI backend, held to real accelerators.
#include "link.h"
#include "session.h"

enum { FLAG_FP16 = 1, FLAG_NCHW = 2, FLAG_NO_CPU = 4 };
enum { NNAPI_DEVICE_CPU = 2 };

// FLAG_NO_CPU is not enough: where it leaves no device, or before Android 10, the runtime lets NNAPI choose,
// and NNAPI chooses its reference implementation on the CPU.
static const char *accelerator_names(void) {
    Handle nnapi = dlopen("libneuralnetworks.so", RTLD_NOW);
    if (!nnapi) fail("the nnapi backend is not on this device: %s", dlerror());
    int (*count_devices)(uint32_t *) = dlsym(nnapi, "ANeuralNetworks_getDeviceCount");
    int (*device_at)(uint32_t, Handle *) = dlsym(nnapi, "ANeuralNetworks_getDevice");
    int (*name_of)(Handle, const char **) = dlsym(nnapi, "ANeuralNetworksDevice_getName");
    int (*kind_of)(Handle, int32_t *) = dlsym(nnapi, "ANeuralNetworksDevice_getType");
    if (!count_devices || !device_at || !name_of || !kind_of)
        fail("the nnapi backend needs Android 10 or later, where an accelerator can be told from the CPU");

    Text names = {0};
    uint32_t count;
    if (count_devices(&count) != 0) fail("the nnapi backend can't list its devices");
    for (uint32_t index = 0; index < count; index++) {
        Handle device;
        const char *name;
        int32_t kind;
        if (device_at(index, &device) != 0 || name_of(device, &name) != 0 || kind_of(device, &kind) != 0)
            fail("the nnapi backend can't list its devices");
        if (kind != NNAPI_DEVICE_CPU) text_format(&names, "%s%s", names.length ? ", " : "", name);
    }
    if (!names.length) fail("the nnapi backend has no accelerator on this device, only the CPU");
    return names.data;
}

static uint32_t flag_for(const Json *option) {
    uint32_t flag = same(option->key, "use_fp16") ? FLAG_FP16 : same(option->key, "use_nchw") ? FLAG_NCHW : 0;
    if (!flag)
        fail("the nnapi backend has no provider option '%s'; it has use_fp16 and use_nchw", option->key);
    const char *value = json_as(option, JSON_STRING)->string;
    if (same(value, "1") || strcasecmp(value, "true") == 0) return flag;
    if (same(value, "0") || strcasecmp(value, "false") == 0) return 0;
    fail("the nnapi option %s must be true or false, not %s", option->key, value);
}

void enable_nnapi(Session *session) {
    uint32_t flags = FLAG_NO_CPU;
    const Json *options = json_optional(session->command, "provider_options", JSON_OBJECT);
    for (size_t index = 0; index < options->count; index++) flags |= flag_for(&options->items[index]);

    Fault (*add_nnapi)(Handle, uint32_t) =
        dlsym(ort.library, "OrtSessionOptionsAppendExecutionProvider_Nnapi");
    if (!add_nnapi) fail("this build of ONNX Runtime %s has no nnapi backend", ort.version);
    json_add_key(&session->loaded->environment, "nnapi_devices");
    json_add_string(&session->loaded->environment, accelerator_names());
    check_that(add_nnapi(session->options, flags), "the nnapi backend can't start");
}
