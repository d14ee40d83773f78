// ONNX Runtime as one of the agent's runtimes.
#include "session.h"

#include "link.h"
#include "process.h"
#include "vulkan.h"

static int optimization_level(const char *name) {
    if (same(name, "none")) return 0;
    if (same(name, "basic")) return 1;
    if (same(name, "extended")) return 2;
    if (same(name, "all")) return 99;
    fail("there is no optimization level %s", name);
}

static void choose_options(Session *session) {
    const Json *command = session->command;
    check(ort.new_options(&session->options));

    session->threads = json_optional(command, "threads", JSON_NUMBER)->number;
    // Left to choose, the runtime starts a thread for each of the machine's cores and pins it there.
    if (!session->threads && json_optional(command, "affinity", JSON_ARRAY)->count)
        session->threads = usable_core_count();
    if (!session->threads && !has_whole_machine()) session->threads = default_thread_count();
    if (session->threads) check(ort.set_threads(session->options, session->threads));

    const char *optimization = json_optional(command, "optimization", JSON_STRING)->string;
    if (optimization) check(ort.set_optimization(session->options, optimization_level(optimization)));

    const Json *dims = json_optional(command, "free_dims", JSON_OBJECT);
    for (const Json *dim = dims->items; dim != dims->items + dims->count; dim++)
        check(ort.fix_dimension(session->options, dim->key, json_as(dim, JSON_NUMBER)->number));

    // A model with a stale output shape would otherwise log a warning in every timed run.
    check(ort.set_log_level(session->options, LOG_ERROR));
    const char *library = json_optional(command, "op_library", JSON_STRING)->string;
    if (library)
        check_that(ort.add_operator_library(session->options, library), "can't load the operator library");
}

static bool is_off(const Json *options, const char *name) {
    const Json *given = json_optional(options, name, JSON_BOOL);
    return given->kind == JSON_BOOL && !given->number;
}

// After the backend's own choices, so that the user's win.
static void tune(const Session *session) {
    const Json *options = json_optional(session->command, "options", JSON_OBJECT);
    if (!options->count) return;
    const char *mode = json_optional(options, "execution_mode", JSON_STRING)->string;
    if (mode) check(ort.set_execution_mode(session->options, same(mode, "parallel")));
    int threads = json_optional(options, "inter_op_threads", JSON_NUMBER)->number;
    if (threads) check(ort.set_inter_op_threads(session->options, threads));
    if (is_off(options, "enable_cpu_mem_arena")) check(ort.disable_memory_arena(session->options));
    if (is_off(options, "enable_mem_pattern")) check(ort.disable_memory_pattern(session->options));

    const Json *config = json_optional(session->command, "config", JSON_OBJECT);
    for (const Json *entry = config->items; entry != config->items + config->count; entry++)
        check(ort.configure(session->options, entry->key, json_as(entry, JSON_STRING)->string));
}

static void *load(const Json *command, Loaded *loaded) {
    const Backend *backend = backend_named(json_required(command, "backend", JSON_STRING)->string);
    const char *model = json_required(command, "model", JSON_STRING)->string;
    open_api(json_required(command, "library", JSON_STRING)->string);
    loaded->version = ort.version;

    Session session = {.command = command, .loaded = loaded};
    check(ort.new_env(log_sink, NULL, LOG_WARNING, "benchfleet", &session.env));
    check(ort.disable_telemetry(session.env));
    choose_options(&session);
    record_placement(&session, backend);
    if (backend->enable) backend->enable(&session);
    else if (json_optional(command, "provider_options", JSON_OBJECT)->count)
        fail("the cpu backend takes no provider options");
    tune(&session);

    bool profiling = json_optional(command, "profile", JSON_BOOL)->number;
    if (profiling) start_profiler(&session);
    long threads_before = thread_count();
    int64_t start = now_ns();
    Fault fault = ort.new_session(session.env, model, session.options, &session.handle);
    loaded->load_ns = now_ns() - start;
    if (profiling) hold_profile_file(&session);
    check_that(fault, "can't load the model");

    check_placement(&session, backend);
    // It doesn't say how many it chose, but on the CPU its pool's are all that it starts.
    const Json *mode = json_optional(json_optional(command, "options", JSON_OBJECT), "execution_mode", JSON_STRING);
    if (!session.threads && !backend->enable && threads_before > 0 && !same(mode->string ?: "", "parallel"))
        session.threads = 1 + thread_count() - threads_before;
    if (session.threads) {
        json_add_key(&loaded->environment, "threads");
        text_format(&loaded->environment, "%d", session.threads);
    }
    if (backend->on_vulkan) describe_vulkan_adapter(&loaded->environment);
    describe_inputs(&session);
    return prepare_outputs(&session, backend);
}

const Runtime onnxruntime = {
    .name = "onnxruntime", .load = load, .bind = bind_inputs, .reset = reset_outputs, .run = run_inference,
    .feed = feed_input, .outputs = fetch_outputs, .profile = finish_profile};
