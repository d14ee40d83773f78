// Loading a model, compiling it for a backend, and finding out what that backend took.
#include "link.h"
#include "model.h"
#include "process.h"
#include "vulkan.h"

enum { PLUGIN_FOLDER = 0, DISPATCH_FOLDER = 1, LIBRARY_FOLDER = 22, ACCELERATORS = 24 };
enum { IS_NUMBER = 2, IS_TEXT = 8 };
enum { GPU_FP16 = 1, GPU_FP32 = 2 };

static int hardware_named(const char *backend) {
    if (same(backend, "cpu")) return ON_CPU;
    if (same(backend, "gpu")) return ON_GPU;
    if (same(backend, "npu")) return ON_NPU;
    fail("litert has no backend %s, only cpu, gpu and npu", backend);
}

// Accelerators are plug-ins beside the library. Only the one asked for is loaded, so no other takes a node.
static void open_environment(Model *model, const char *library) {
    Text folder = {0};
    text_format(&folder, "%.*s", strchr(library, '/') ? (int)(strrchr(library, '/') - library) : 0, library);
    EnvironmentOption options[] = {
        {ACCELERATORS, IS_NUMBER, .number = model->hardware | ON_CPU},
        {LIBRARY_FOLDER, IS_TEXT, .text = folder.data},
        {DISPATCH_FOLDER, IS_TEXT, .text = folder.data},
        {PLUGIN_FOLDER, IS_TEXT, .text = folder.data},
    };
    int count = model->hardware == ON_NPU ? COUNT_OF(options) : 2;
    TRY("can't start LiteRT", CreateEnvironment, count, options, &model->environment);
}

// Returns how many signatures there are. Timing one of several by chance would be a wrong number.
static size_t choose_signature(Model *model, const char *wanted, const char **key) {
    size_t count;
    Text keys = {0};
    MUST(GetNumModelSignatures, model->file, &count);
    for (model->signature_index = 0; model->signature_index < count; model->signature_index++) {
        MUST(GetModelSignature, model->file, model->signature_index, &model->signature);
        MUST(GetSignatureKey, model->signature, key);
        if (wanted ? same(*key, wanted) : count == 1 || same(*key, "serving_default")) return count;
        if (**key != '<') text_format(&keys, "%s%s", keys.length ? ", " : "", *key);  // not a placeholder
    }
    if (wanted) fail("the model has no signature %s; it has %s", wanted, keys.data ?: "none");
    fail("the model has the signatures %s; choose with --option signature=NAME", keys.data ?: "");
}

static void keep(void *payload) { (void)payload; }

// Each part of LiteRT takes its settings as TOML.
PRINTF_LIKE(3) static void configure(Model *model, const char *part, const char *format, ...) {
    Text toml = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&toml, format, arguments);
    va_end(arguments);
    Handle settings;
    MUST(CreateOpaqueOptions, part, toml.data, keep, &settings);
    MUST(AddOpaqueOptions, model->options, settings);
}

static int compile(Model *model) {
    return litert.CreateCompiledModel(model->environment, model->file, model->options, &model->compiled);
}

void compile_afresh(Model *model) {
    litert.DestroyCompiledModel(model->compiled);
    start_listening();
    explain(compile(model), "can't compile the model again");
}

// Returns how many nodes that hardware's accelerator took.
static int count_nodes(Model *model, int hardware, Loaded *loaded) {
    Handle metrics, accelerator;
    size_t accelerators;
    int nodes, taken = 0, kind;
    MUST(CompiledModelGetDelegationMetrics, model->compiled, &metrics);
    MUST(GetDelegationMetricsTotalNodeCount, metrics, &nodes);
    loaded->nodes = nodes;
    MUST(GetNumDelegationMetricsAccelerators, metrics, &accelerators);
    for (size_t index = 0; index < accelerators; index++) {
        MUST(GetDelegationMetricsAccelerator, metrics, index, &accelerator);
        MUST(GetAcceleratorDelegationMetricsHardwareType, accelerator, &kind);
        MUST(GetAcceleratorDelegationMetricsDelegatedNodeCount, accelerator, &nodes);
        if (kind & hardware) taken += nodes;
    }
    return taken;
}

static void choose_options(Model *model, const Json *command, int threads, bool with_xnnpack,
                           const char *only_signature) {
    MUST(CreateOptions, &model->options);
    MUST(SetOptionsHardwareAccelerators, model->options, model->hardware | ON_CPU);
    static const char *const cpu_parts[] = {"cpu_options", "xnnpack"};  // its name since 2.4, and before
    for (size_t index = 0; index < COUNT_OF(cpu_parts); index++)
        configure(model, cpu_parts[index], "num_threads = %d\nkernel_mode = \"%s\"\n", threads,
                  with_xnnpack ? "xnnpack" : "builtin");
    Text runtime = {0};
    if (json_optional(command, "profile", JSON_BOOL)->number)
        text_format(&runtime, "enable_profiling = true\n");
    if (only_signature) {
        text_format(&runtime, "selected_signature_keys = [");
        json_add_string(&runtime, only_signature);
        text_format(&runtime, "]\n");
    }
    if (runtime.length) configure(model, "runtime_options_string", "%s", runtime.data);
}

static void require_share(Model *model, const char *backend, const char *said, Loaded *loaded) {
    int taken = count_nodes(model, model->hardware, loaded);
    if (same(said, NO_REASON) && model->hardware == ON_NPU)
        said = "it needs its vendor's libraries, in a zip with libLiteRt.so, as --runtime-library";
    if (taken <= 0)
        fail("the %s backend is absent or takes none of the model's %ld nodes: %s", backend, loaded->nodes,
             said);
    loaded->cpu_fallback_nodes = loaded->nodes - taken;
}

void load_model(Model *model, const Json *command, Loaded *loaded) {
    const char *backend = json_required(command, "backend", JSON_STRING)->string;
    const char *library = json_required(command, "library", JSON_STRING)->string;
    const Json *options = json_optional(command, "options", JSON_OBJECT);
    const Json *xnnpack = json_optional(options, "xnnpack", JSON_BOOL);
    const char *precision = json_optional(options, "precision", JSON_STRING)->string ?: "fp32";
    int threads = json_optional(command, "threads", JSON_NUMBER)->number ?: default_thread_count();
    model->path = json_required(command, "model", JSON_STRING)->string;
    model->hardware = hardware_named(backend);
    bool on_cpu = model->hardware == ON_CPU, with_xnnpack = xnnpack->kind == JSON_NULL || xnnpack->number;
    open_litert(library);
    bool can_count = litert.CompiledModelGetDelegationMetrics;
    if (!on_cpu && !can_count)
        fail("the %s backend needs LiteRT 2.4 or later, which says how much of a model runs there", backend);
    open_environment(model, library);
    verify_file(model);
    if (json_optional(command, "cold", JSON_BOOL)->number) evict_file(model->path);  // That has read it.

    long threads_before = thread_count();
    int64_t start = now_ns();
    TRY("can't load the model", CreateModelFromFile, model->environment, model->path, &model->file);
    const char *key;
    size_t signatures =
        choose_signature(model, json_optional(options, "signature", JSON_STRING)->string, &key);
    // An accelerator's share must be of the signature that runs.
    choose_options(model, command, threads, with_xnnpack, !on_cpu && signatures > 1 ? key : NULL);
    if (model->hardware == ON_GPU)
        configure(model, "gpu_options", "precision = %d\n", same(precision, "fp16") ? GPU_FP16 : GPU_FP32);
    Text context = {0};
    text_format(&context, "can't compile the model for the %s backend", backend);
    start_listening();
    int status = compile(model);
    loaded->load_ns = now_ns() - start;
    if (status) explain(status, context.data);
    const char *said = stop_listening(litert_errors);

    Text *environment = &loaded->environment;
    text_format(environment, "\"threads\":%d,\"quantized\":%s", threads,
                is_quantized(model) ? "true" : "false");
    if (*key != '<') {
        json_add_key(environment, "signature");
        json_add_string(environment, key);
    }
    int in_xnnpack = can_count ? count_nodes(model, ON_CPU, loaded) : 0;
    if (can_count) text_format(environment, ",\"xnnpack_nodes\":%d", in_xnnpack);
    // LiteRT passes over settings that it doesn't know, and has renamed these once.
    if (with_xnnpack ? threads > 1 && threads_before > 0 && thread_count() == threads_before : in_xnnpack)
        fail("this build of LiteRT ignored the setting of %s", with_xnnpack ? "threads" : "xnnpack");
    loaded->cpu_fallback_nodes = 0;
    if (!on_cpu) require_share(model, backend, said, loaded);
    if (model->hardware == ON_GPU) {
        describe_vulkan_adapter(environment);
        json_add_key(environment, "precision");
        json_add_string(environment, precision);
    }
}
