// The native agent: load, bind, run. docs/design/agents.md describes the protocol.
#include "execute.h"
#include "link.h"
#include "measure.h"
#include "process.h"
#include "streams.h"
#include "tensors.h"

extern const Runtime onnxruntime, ncnn_runtime, litert_runtime;
static const Runtime *const runtimes[] = {&onnxruntime, &ncnn_runtime, &litert_runtime};

static Text first_loaded;  // Each stream loads a model of its own, and the first describes them all.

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

// Returns the members of the `loaded` event.
static Text load_model(Stream *stream, const Json *command) {
    const Runtime *runtime = runtime_named(json_required(command, "runtime", JSON_STRING)->string);
    Loaded loaded = {.nodes = -1, .cpu_fallback_nodes = -1};
    text_add(&loaded.inputs, "", 0);
    text_add(&loaded.environment, "", 0);
    add_stage(&stream->pipeline, runtime, runtime->load(command, &loaded), command);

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
    return members;
}

static void load_in(Stream *stream, const void *command) {
    Text members = load_model(stream, command);
    if (stream == streams) first_loaded = members;
}

static void load(const Json *command) {
    const Json *affinity = json_optional(command, "affinity", JSON_ARRAY);
    if (affinity->count) pin_to_cores(affinity);
    if (!streams) start_streams(json_optional(command, "streams", JSON_NUMBER)->number ?: 1);
    in_turn(load_in, command);
    link_send("loaded", &first_loaded);
}

typedef struct {
    Tensor *tensors;
    size_t count;
} Inputs;

static void bind_in(Stream *stream, const void *given) {
    const Inputs *inputs = given;
    const Stage *stage = last_stage(&stream->pipeline);
    stage->runtime->bind(stage->model, inputs->tensors, inputs->count);
}

static void bind(const Json *request, const Json *command) {
    const Json *listed = json_required(command, "inputs", JSON_ARRAY);
    Inputs inputs = {zeroed(listed->count, sizeof(Tensor)), listed->count};
    for (size_t index = 0; index < inputs.count; index++)
        inputs.tensors[index] = receive_tensor(&listed->items[index]);
    int64_t start = now_ns();
    in_turn(bind_in, &inputs);
    int64_t took_ns = now_ns() - start;
    Text members = {0};
    if (json_optional(request, "cold", JSON_BOOL)->number)
        text_format(&members, "\"bind_ms\":%ld.%06ld", took_ns / 1000000, took_ns % 1000000);
    link_send("ready", &members);
}

// `outputs` and `profile` are answered only if `request`, the load command, announced them.
static void answer(const Json *request, const Json *command) {
    const Stage *stage = last_stage(&streams->pipeline);
    const Runtime *runtime = stage->runtime;
    const char *name = json_required(command, "command", JSON_STRING)->string;
    Text members = {0};
    if (same(name, "run")) {
        run_blocks(json_required(command, "blocks", JSON_ARRAY));
        return;
    }
    if (same(name, "bind") && json_optional(request, "outputs", JSON_BOOL)->number) {
        bind(request, command);
        return;
    }
    bool announced = json_optional(request, name, JSON_BOOL)->number;
    if (same(name, "report")) {
        long peak_kb = peak_memory_kb();
        if (peak_kb >= 0) text_format(&members, "\"peak_memory_mb\":%.3f", peak_kb / 1024.0);
    } else if (same(name, "outputs") && announced) {
        members = runtime->outputs(stage->model, command);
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
    for (const Json *command = request;; command = link_receive(NULL)) {
        bool is_load = same(json_required(command, "command", JSON_STRING)->string, "load");
        if (is_load && (command == request || json_optional(request, "stage", JSON_OBJECT)->count)) {
            load(request = command);
            bind(request, link_receive("bind"));
        } else {
            answer(request, command);
        }
    }
}
