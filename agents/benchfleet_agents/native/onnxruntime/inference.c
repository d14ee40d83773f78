// Binding inputs and outputs, and running the model to completion.
#include "link.h"
#include "session.h"
#include "tensors.h"

#define REPLAY_CANT_COPY                                                                                  \
    "enableGraphCapture replays the model on fixed device buffers, so a run would neither copy nor wait " \
    "for the GPU"

typedef struct {
    size_t count;
    const char **names;
    Handle *values;
} Values;

typedef struct {
    Handle env, session, run_options, host_memory, host_allocator;
    Handle binding;  // NULL with host copies, where every run takes and returns tensors on the host
    Values inputs, outputs;
    Handle *bound_inputs;  // `inputs` as they were before any was fed
    Handle *output_memories;
    Handle *made;              // the binding's outputs, once a run's have been asked for
    bool *output_is_reusable;  // NULL until a run has shown their sizes
    bool has_run, replays;
    Handle fence_on_device, fence_on_host;
} Inference;

static Values new_values(size_t count) {
    return (Values){count, zeroed(count, sizeof(char *)), zeroed(count, sizeof(Handle))};
}

// WebGPU's synchronise waits for nothing. Its queue runs in order, though, so reading one number back does.
static Fault wait_for_device(Inference *it) {
    return ort.copy_tensors(it->env, &it->fence_on_device, &it->fence_on_host, NULL, 1);
}

static bool make_fence(Inference *it, Handle device_memory) {
    Handle allocator;
    int64_t shape[] = {1};
    int dtype = dtype_named("float32")->onnx_code;
    bool failed = ort.new_allocator(it->session, device_memory, &allocator) ||
                  ort.new_tensor(allocator, shape, 1, dtype, &it->fence_on_device) ||
                  ort.new_tensor(it->host_allocator, shape, 1, dtype, &it->fence_on_host) ||
                  wait_for_device(it);
    if (failed) it->fence_on_device = NULL;
    return !failed;
}

static bool keep_outputs_on_device(Inference *it) {
    Handle *memories = zeroed(it->outputs.count, sizeof *memories);
    if (!ort.modern || ort.output_memories(it->session, memories, it->outputs.count)) return false;
    for (size_t index = 0; index < it->outputs.count; index++) {
        int kind;
        ort.memory_device_kind(memories[index], &kind);
        if (kind != DEVICE_KIND_CPU && !it->fence_on_device && !make_fence(it, memories[index])) return false;
    }
    it->output_memories = memories;
    return true;
}

static bool replays_captured_graph(const Session *loaded_session) {
    const Json *options = json_optional(loaded_session->command, "provider_options", JSON_OBJECT);
    const char *capture =
        options->count ? json_optional(options, "enableGraphCapture", JSON_STRING)->string : NULL;
    return capture && same(capture, "1");
}

void *prepare_outputs(Session *loaded_session, const Backend *backend) {
    Inference *it = zeroed(1, sizeof *it);
    it->env = loaded_session->env;
    it->session = loaded_session->handle;
    check(ort.new_run_options(&it->run_options));
    check(ort.set_run_log_level(it->run_options, LOG_WARNING));
    check(ort.new_host_memory(true, 0, &it->host_memory));
    check(ort.host_allocator(&it->host_allocator));

    size_t count;
    check(ort.output_count(it->session, &count));
    it->outputs = new_values(count);
    it->output_memories = zeroed(count, sizeof *it->output_memories);
    for (size_t index = 0; index < count; index++) {
        check(ort.output_name(it->session, index, it->host_allocator, &it->outputs.names[index]));
        it->output_memories[index] = it->host_memory;
    }
    it->replays = replays_captured_graph(loaded_session);
    if (json_optional(loaded_session->command, "host_copies", JSON_BOOL)->number) {
        if (it->replays) fail(REPLAY_CANT_COPY ", as --host-copies needs. Leave out one of the two");
        return it;
    }

    // Without a fence the outputs go to the host, which also waits for the device but takes longer.
    if (backend->on_vulkan && !keep_outputs_on_device(it)) {
        if (it->replays) fail(REPLAY_CANT_COPY " in ONNX Runtime %s. Leave it out", ort.version);
        json_add_key(&loaded_session->loaded->environment, "outputs_copied_to_host");
        text_format(&loaded_session->loaded->environment, "true");
    }
    if (it->replays && !it->fence_on_device)
        fail(REPLAY_CANT_COPY ", as a model whose outputs are all on the CPU needs. Leave it out");
    check(ort.new_binding(it->session, &it->binding));
    for (size_t index = 0; index < count; index++)
        check(ort.bind_output(it->binding, it->outputs.names[index], it->output_memories[index]));
    return it;
}

static Handle to_value(Inference *it, const Tensor *tensor) {
    Handle value;
    int dtype = dtype_named(tensor->dtype)->onnx_code;
    if (same(tensor->dtype, "string")) {
        check(ort.new_tensor(it->host_allocator, tensor->shape, tensor->rank, dtype, &value));
        check(ort.fill_strings(value, tensor->data, tensor->elements));
    } else {
        check(ort.wrap_tensor(it->host_memory, tensor->data, tensor->bytes, tensor->shape, tensor->rank,
                              dtype, &value));
    }
    return value;
}

void bind_inputs(void *model, const Tensor *tensors, size_t count) {
    Inference *it = model;
    it->bound_inputs = zeroed(count, sizeof(Handle));
    it->inputs = new_values(count);
    it->inputs.count = 0;
    Handle *items = zeroed(count, sizeof *items);
    for (size_t next = 0; next < count; it->inputs.count++) {
        // A sequence's items follow one another under its name.
        const char *name = tensors[next].name;
        size_t length = 0;
        while (next < count && same(tensors[next].name, name))
            items[length++] = to_value(it, &tensors[next++]);
        Handle value = items[0];
        if (takes_sequence(it->session, name)) check(ort.new_container(items, length, TYPE_SEQUENCE, &value));
        it->inputs.names[it->inputs.count] = name;
        it->bound_inputs[it->inputs.count] = it->inputs.values[it->inputs.count] = value;
        // This copies the input to the device that reads it.
        if (it->binding) check_that(ort.bind_input(it->binding, name, value), "can't bind an input");
    }
    if (it->fence_on_device) check(wait_for_device(it));
}

// The handles share the outputs' memory.
static Handle *latest_outputs(Inference *it) {
    size_t count;
    if (!it->binding) return it->outputs.values;
    if (!it->made) check(ort.bound_outputs(it->binding, it->host_allocator, &it->made, &count));
    return it->made;
}

static void forget_made(Inference *it) {
    for (size_t index = 0; index < it->outputs.count; index++) ort.release_value(it->made[index]);
    check(ort.free_memory(it->host_allocator, it->made));
    it->made = NULL;
}

// A run writes into the last run's outputs, and fails unless they have the sizes that the model declares.
static void find_reusable_outputs(Inference *it) {
    Handle *made = latest_outputs(it), type;
    it->output_is_reusable = zeroed(it->outputs.count, sizeof *it->output_is_reusable);
    for (size_t index = 0; index < it->outputs.count; index++) {
        check(ort.output_type(it->session, index, &type));
        it->output_is_reusable[index] = is_as_declared(made[index], type);
    }
    forget_made(it);
}

void reset_outputs(void *model) {
    Inference *it = model;
    if (it->made) forget_made(it);
    if (!it->has_run || it->replays) return;  // A replay writes to the addresses that were captured.
    if (it->binding && !it->output_is_reusable) find_reusable_outputs(it);
    for (size_t index = 0; index < it->outputs.count; index++) {
        if (!it->binding) {
            ort.release_value(it->outputs.values[index]);
            it->outputs.values[index] = NULL;
        } else if (!it->output_is_reusable[index]) {
            check(ort.bind_output(it->binding, it->outputs.names[index], it->output_memories[index]));
        }
    }
}

void run_inference(void *model) {
    Inference *it = model;
    Fault fault = it->binding
                      ? ort.run_bound(it->session, it->run_options, it->binding)
                      : ort.run(it->session, it->run_options, it->inputs.names, it->inputs.values,
                                it->inputs.count, it->outputs.names, it->outputs.count, it->outputs.values);
    if (!fault && it->fence_on_device) fault = wait_for_device(it);
    check_that(fault, "the model failed to run");
    it->has_run = true;
}

// Nothing is copied unless the two lie on different devices.
void feed_input(void *model, const char *input, void *source, const char *output) {
    Inference *it = model, *from = source;
    size_t to = position_of(input, it->inputs.names, it->inputs.count);
    Handle value = it->bound_inputs[to];
    if (from) {
        size_t at = position_of(output, from->outputs.names, from->outputs.count);
        if (from == it && !it->binding) fail("with --host-copies, a stage can't feed itself %s", input);
        if (from == it && !it->output_is_reusable) find_reusable_outputs(it);
        if (from == it) it->output_is_reusable[at] = false;  // Or a run would write over what it reads.
        value = latest_outputs(from)[at];
    }
    if (it->replays) fail("enableGraphCapture replays a model on fixed buffers, so %s can't be fed", input);
    if (it->binding) check_that(ort.bind_input(it->binding, input, value), "can't feed an input");
    else it->inputs.values[to] = value;
}

Text fetch_outputs(void *model, const Json *command) {
    Inference *it = model;
    reset_outputs(it);
    run_inference(it);
    return describe_outputs(command, it->env, it->outputs.names, latest_outputs(it), it->outputs.count);
}
