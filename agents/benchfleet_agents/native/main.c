// The native agent: load, bind, run. docs/design/agents.md describes the protocol.
#include "execute.h"
#include "link.h"
#include "measure.h"
#include "process.h"
#include "tensors.h"

extern const Runtime onnxruntime, ncnn_runtime, litert_runtime;
static const Runtime *const runtimes[] = {&onnxruntime, &ncnn_runtime, &litert_runtime};

static const Runtime *runtime_named(const char *name) {
    for (size_t index = 0; index < COUNT_OF(runtimes); index++)
        if (same(runtimes[index]->name, name)) return runtimes[index];
    fail("the native agent has no runtime %s", name);
}

static void add_count(Text *members, const char *key, long count) {
    json_add_key(members, key);
    if (count < 0) text_format(members, "null");
    else text_format(members, "%ld", count);
}

static const Runtime *load(const Json *command) {
    const Runtime *runtime = runtime_named(json_required(command, "runtime", JSON_STRING)->string);
    const Json *affinity = json_optional(command, "affinity", JSON_ARRAY);
    if (affinity->count) pin_to_cores(affinity);
    Loaded loaded = {.nodes = -1, .cpu_fallback_nodes = -1};
    text_add(&loaded.inputs, "", 0);
    text_add(&loaded.environment, "", 0);
    runtime->load(command, &loaded);

    Text members = {0};
    text_format(&members, "\"load_ms\":%ld.%06ld", loaded.load_ns / 1000000, loaded.load_ns % 1000000);
    if (loaded.version) {
        json_add_key(&members, "runtime_version");
        json_add_string(&members, loaded.version);
    }
    add_count(&members, "nodes", loaded.nodes);
    add_count(&members, "cpu_fallback_nodes", loaded.cpu_fallback_nodes);
    if (loaded.operators.data) text_format(&members, ",\"operators\":[%s]", loaded.operators.data);
    text_format(&members, ",\"inputs\":[%s],\"environment\":{%s}", loaded.inputs.data,
                loaded.environment.data);
    link_send("loaded", &members);
    return runtime;
}

static void bind(const Runtime *runtime, const Json *command) {
    const Json *inputs = json_required(command, "inputs", JSON_ARRAY);
    Tensor *tensors = zeroed(inputs->count, sizeof *tensors);
    for (size_t index = 0; index < inputs->count; index++)
        tensors[index] = receive_tensor(&inputs->items[index]);
    runtime->bind(tensors, inputs->count);
    link_send("ready", &(Text){0});
}

// `outputs` and `profile` are answered only if `request`, the load command, announced them.
static void answer(const Runtime *runtime, const Json *request, const Json *command) {
    const char *name = json_required(command, "command", JSON_STRING)->string;
    Text members = {0};
    if (same(name, "run")) {
        run_blocks(runtime, json_required(command, "blocks", JSON_ARRAY));
        return;
    }
    if (same(name, "bind") && json_optional(request, "outputs", JSON_BOOL)->number) {
        bind(runtime, command);
        return;
    }
    bool announced = json_optional(request, name, JSON_BOOL)->number;
    if (same(name, "report")) {
        long peak_kb = peak_memory_kb();
        if (peak_kb >= 0) text_format(&members, "\"peak_memory_mb\":%.3f", peak_kb / 1024.0);
    } else if (same(name, "outputs") && announced && runtime->outputs) {
        members = runtime->outputs(command);
    } else if (same(name, "profile") && announced && runtime->profile) {
        Text trace = runtime->profile(json_required(command, "max_bytes", JSON_NUMBER)->number);
        json_add_key(&members, "trace");
        json_add_base64(&members, &trace);
    } else {
        fail("the agent did not expect the command %s", name);
    }
    link_send(name, &members);
}

// The command that follows any `evict`.
static const Json *after_evicting(const Json *command) {
    if (!same(json_required(command, "command", JSON_STRING)->string, "evict")) return command;
    const Json *paths = json_required(command, "paths", JSON_ARRAY);
    bool dropped = true;
    for (size_t index = 0; index < paths->count; index++) dropped &= evict_file(paths->items[index].string);
    Text members = {0};
    text_format(&members, "\"dropped\":%s", dropped ? "true" : "false");
    link_send("evicted", &members);
    return link_receive(NULL);
}

// It ends in `_exit` once its input closes: GPU drivers can hang or crash in their exit handlers.
int main(void) {
    link_open();
    const Json *request = after_evicting(link_receive(NULL));
    const char *first = json_required(request, "command", JSON_STRING)->string;
    if (same(first, "execute"))
        for (;; request = link_receive("execute")) execute(request);
    if (!same(first, "load")) fail("expected the command load, not %s", first);
    const Runtime *runtime = load(request);
    bind(runtime, link_receive("bind"));
    for (;;) answer(runtime, request, link_receive(NULL));
}
