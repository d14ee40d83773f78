// The backends, and how each one's execution provider is switched on.
#include "link.h"
#include "process.h"
#include "session.h"

#define QNN_PROVIDER "QNNExecutionProvider"
#define WEBGPU_PROVIDER "WebGpuExecutionProvider"
#define WEBGPU_PLUGIN "libonnxruntime_providers_webgpu.so"

typedef struct {
    const char **keys, **values;
    size_t count;
} Options;

// With room for one more.
static Options provider_options(const Session *session) {
    const Json *given = json_optional(session->command, "provider_options", JSON_OBJECT);
    size_t room = given->count + 1;
    Options options = {zeroed(room, sizeof(char *)), zeroed(room, sizeof(char *)), given->count};
    for (size_t index = 0; index < given->count; index++) {
        options.keys[index] = given->items[index].key;
        options.values[index] = json_as(&given->items[index], JSON_STRING)->string;
    }
    return options;
}

static bool is_built_in(const char *provider) {
    Names providers;
    int count;
    check(ort.built_in_providers(&providers, &count));
    for (int index = 0; index < count; index++)
        if (same(providers[index], provider)) return true;
    return false;
}

static void enable_xnnpack(Session *session) {
    if (!is_built_in("XnnpackExecutionProvider"))
        fail("this build of ONNX Runtime %s has no xnnpack backend", ort.version);
    // XNNPACK has a pool of its own: one thread unless told, and starved if the runtime's pool spins.
    static const char threads_key[] = "intra_op_num_threads";
    Options options = provider_options(session);
    for (size_t index = 0; index < options.count; index++)
        if (!same(options.keys[index], threads_key))
            fail("the xnnpack backend has no provider option '%s'; it has %s", options.keys[index],
                 threads_key);
    if (!options.count) {
        Text threads = {0};
        text_format(&threads, "%d", session->threads ?: default_thread_count());
        options.keys[options.count] = threads_key;
        options.values[options.count++] = threads.data;
    }
    session->threads = strtol(options.values[0], NULL, 10);
    check(ort.configure(session->options, "session.intra_op.allow_spinning", "0"));
    check_that(ort.add_provider(session->options, "XNNPACK", options.keys, options.values, options.count),
               "the xnnpack backend can't start");
}

// Android's build has WebGPU inside. On Linux it is a plugin, which lies beside the library.
static const char *webgpu_library(void) {
    if (is_built_in(WEBGPU_PROVIDER)) return ort.path;
    Text plugin = {0};
    const char *slash = strrchr(ort.path, '/');
    text_format(&plugin, "%.*s" WEBGPU_PLUGIN, slash ? (int)(slash + 1 - ort.path) : 0, ort.path);
    if (!ort.modern || access(plugin.data, F_OK) != 0)
        fail("this build of ONNX Runtime %s has no webgpu backend", ort.version);
    return plugin.data;
}

// WebGPU ignores an option that it doesn't know, so look for each among its library's own strings.
static void check_webgpu_options(Session *session) {
    Options options = provider_options(session);
    for (size_t index = 0; index < options.count; index++) {
        Text key = {0};
        text_format(&key, "ep.webgpuexecutionprovider.%s", options.keys[index]);
        if (!file_has_string(webgpu_library(), key.data))
            fail("the webgpu backend has no provider option '%s'", options.keys[index]);
    }
}

// NULL if the plugin offers none.
static Handle plugin_device(Session *session, const char *provider, const char *path) {
    static bool is_registered;  // Sessions share one environment, and one backend.
    if (!is_registered)
        check_that(ort.register_plugin(session->env, provider, path), "can't load the backend's plugin");
    is_registered = true;
    Handle *devices;
    size_t count;
    check(ort.provider_devices(session->env, &devices, &count));
    for (size_t index = 0; index < count; index++)
        if (same(ort.device_provider(devices[index]), provider)) return devices[index];
    return NULL;
}

static void enable_webgpu(Session *session) {
    check_webgpu_options(session);
    Options options = provider_options(session);
    Fault fault;
    if (is_built_in(WEBGPU_PROVIDER)) {
        fault = ort.add_provider(session->options, "WebGPU", options.keys, options.values, options.count);
    } else {
        Handle device = plugin_device(session, WEBGPU_PROVIDER, webgpu_library());
        if (!device)
            fail("the webgpu backend found no GPU on this device. For an emulated one, add --allow-software-gpu");
        fault = ort.add_provider_device(session->options, session->env, &device, 1, options.keys,
                                        options.values, options.count);
    }
    check_that(fault, "the webgpu backend can't start");
}

// The provider is a plugin that any modern build takes, or is inside the builds that were made with it.
static void enable_qnn(Session *session) {
    const char *backend = json_required(session->command, "backend_library", JSON_STRING)->string;
    const char *plugin = json_optional(session->command, "provider_library", JSON_STRING)->string;
    require_qnn_accelerator(session, backend);
    Options options = provider_options(session);
    options.keys[options.count] = "backend_path";
    options.values[options.count++] = backend;
    Fault fault;
    if (is_built_in(QNN_PROVIDER)) {
        fault = ort.add_provider(session->options, "QNN", options.keys, options.values, options.count);
    } else if (!plugin) {
        fail("this build of ONNX Runtime %s has no qnn backend. Add libonnxruntime_providers_qnn.so to the backend "
             "libraries, or give onnxruntime-android-qnn's .aar as --runtime-library", ort.version);
    } else if (!ort.modern) {
        fail("the qnn plugin needs ONNX Runtime 1.%d or later, not %s", MODERN_RELEASE, ort.version);
    } else {
        // Any of its devices will do, since `backend_path` decides what runs the graph.
        Handle device = plugin_device(session, QNN_PROVIDER, plugin);
        if (!device) fail("the qnn backend found no Qualcomm NPU or GPU on this device");
        fault = ort.add_provider_device(session->options, session->env, &device, 1, options.keys,
                                        options.values, options.count);
    }
    check_that(fault, "the qnn backend can't start");
}

const Backend *backend_named(const char *name) {
    static const Backend backends[] = {
        {"cpu", "CPUExecutionProvider", .enable = NULL},
        {"xnnpack", "XnnpackExecutionProvider", enable_xnnpack, .hidden_from_partitions = true},
        {"nnapi", "NnapiExecutionProvider", enable_nnapi, .compiles_partitions = true},
        {"webgpu", WEBGPU_PROVIDER, enable_webgpu, .on_vulkan = true},
        {"qnn", QNN_PROVIDER, enable_qnn, .compiles_partitions = true},
    };
    for (size_t index = 0; index < COUNT_OF(backends); index++)
        if (same(backends[index].name, name)) return &backends[index];
    fail("the native agent has no %s backend; it has cpu, xnnpack, nnapi, webgpu and qnn", name);
}
