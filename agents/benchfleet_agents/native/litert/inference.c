// LiteRT as one of the agent's runtimes: its inputs, outputs and runs.
#include "link.h"
#include "model.h"
#include "tensors.h"

enum { PER_TENSOR = 1, HOST_MEMORY = 1 };

static const char *dtype_of(const Port *port) {
    static const char *const names[] = {
        [1] = "float32", [2] = "int32",   [3] = "uint8",     [4] = "int64",    [6] = "bool",
        [7] = "int16",   [9] = "int8",    [10] = "float16",  [11] = "float64", [13] = "uint64",
        [16] = "uint32", [17] = "uint16", [19] = "bfloat16",
    };
    return (size_t)port->type.element < COUNT_OF(names) ? names[port->type.element] : NULL;
}

static Port *list_ports(Model *model, size_t count, int (*name_at)(Handle, size_t, const char **),
                        int (*tensor_at)(Handle, size_t, Handle *)) {
    Port *ports = zeroed(count, sizeof *ports);
    for (size_t index = 0; index < count; index++) {
        Port *port = &ports[index];
        require_success(name_at(model->signature, index, &port->name), "GetSignatureName");
        require_success(tensor_at(model->signature, index, &port->tensor), "GetSignatureTensor");
        MUST(GetRankedTensorType, port->tensor, &port->type);
    }
    return ports;
}

// As a member that follows another, or empty.
static const char *quantization_of(const Port *port) {
    int kind;
    Quantization steps = {0};
    MUST(GetQuantizationTypeId, port->tensor, &kind);
    if (kind == PER_TENSOR) MUST(GetPerTensorQuantization, port->tensor, &steps);
    if (!(steps.scale > 0 && __builtin_isfinite(steps.scale)) || !strstr(dtype_of(port), "int")) return "";
    Text member = {0};
    text_format(&member, ",\"quantization\":{\"scale\":%.17g,\"zero_point\":%ld}", steps.scale,
                steps.zero_point);
    return member.data;
}

static void describe_input(Model *model, size_t index, Text *text) {
    Port *port = &model->input_ports[index];
    if (!dtype_of(port))
        fail("benchfleet can't feed %s: on LiteRT it feeds only booleans and real numbers of 8 bits or more",
             port->name);
    mark_dynamic_sizes(model, index, &port->type.layout);
    text_format(text, "%s{\"name\":", index ? "," : "");
    json_add_string(text, port->name);
    text_format(text, ",\"dtype\":\"%s\"%s,\"shape\":[", dtype_of(port), quantization_of(port));
    for (int axis = 0; axis < port->type.layout.rank; axis++) {
        int size = port->type.layout.sizes[axis];
        text_format(text, size < 0 ? "%snull" : "%s%d", axis ? "," : "", size);
    }
    text_format(text, "]}");
}

static void *load(const Json *command, Loaded *loaded) {
    Model *model = zeroed(1, sizeof *model);
    load_model(model, command, loaded);
    model->is_profiled = json_optional(command, "profile", JSON_BOOL)->number;
    MUST(GetNumSignatureInputs, model->signature, &model->input_count);
    MUST(GetNumSignatureOutputs, model->signature, &model->output_count);
    model->input_ports = list_ports(model, model->input_count, litert.GetSignatureInputName,
                                    litert.GetSignatureInputTensorByIndex);
    model->output_ports = list_ports(model, model->output_count, litert.GetSignatureOutputName,
                                     litert.GetSignatureOutputTensorByIndex);
    for (size_t index = 0; index < model->input_count; index++) describe_input(model, index, &loaded->inputs);
    return model;
}

static void resize_input(Model *model, size_t index) {
    const Tensor *tensor = model->given[index];
    Layout now = {0}, *wanted = &model->input_ports[index].type.layout;
    if (tensor->rank > MAX_RANK || !tensor->elements || tensor->elements > INT32_MAX)
        fail("LiteRT can't take input %s with %zu dimensions and %zu elements", tensor->name, tensor->rank,
             tensor->elements);
    *wanted = (Layout){.rank = tensor->rank};
    for (size_t axis = 0; axis < tensor->rank; axis++) wanted->sizes[axis] = tensor->shape[axis];
    MUST(GetCompiledModelInputTensorLayout, model->compiled, model->signature_index, index, &now);
    if (now.rank == wanted->rank && !memcmp(now.sizes, wanted->sizes, now.rank * sizeof *now.sizes)) return;
    // LiteRT would share the graph out again, and not say how.
    if (model->hardware != ON_CPU)
        fail("a GPU or NPU runs only the shape that %s was saved with; export the model with this one",
             tensor->name);
    TRY("the model can't take these shapes", CompiledModelResizeInputTensor, model->compiled,
        model->signature_index, index, wanted->sizes, wanted->rank);
}

static void find_output_shapes(Model *model, bool allocate) {
    Layout *layouts = zeroed(model->output_count, sizeof *layouts);
    TRY("the model can't be prepared for these shapes", GetCompiledModelOutputTensorLayouts, model->compiled,
        model->signature_index, model->output_count, layouts, allocate);
    for (size_t index = 0; index < model->output_count; index++)
        model->output_ports[index].type.layout = layouts[index];
}

// Each lies in the kind of memory that the backend prefers.
static Handle *make_buffers(Model *model, const Port *ports, size_t count,
                            int (*needs_of)(Handle, size_t, size_t, Handle *)) {
    Handle *buffers = zeroed(count, sizeof *buffers), needs;
    for (size_t index = 0; index < count; index++) {
        Text context = {0};
        text_format(&context, "can't allocate %s", ports[index].name);
        start_listening();
        explain(needs_of(model->compiled, model->signature_index, index, &needs)
                    ?: litert.CreateManagedTensorBufferFromRequirements(
                           model->environment, &ports[index].type, needs, &buffers[index]),
                context.data);
    }
    return buffers;
}

static void write_input(Model *model, size_t index, const void *values) {
    void *data;
    MUST(LockTensorBuffer, model->inputs[index], &data, LOCK_TO_WRITE);
    memcpy(data, values, model->given[index]->bytes);
    MUST(UnlockTensorBuffer, model->inputs[index]);
}

static void prepare(Model *model) {
    for (size_t index = 0; index < model->input_count; index++) resize_input(model, index);
    find_output_shapes(model, true);
    model->inputs = make_buffers(model, model->input_ports, model->input_count,
                                 litert.GetCompiledModelInputBufferRequirements);
    model->outputs = make_buffers(model, model->output_ports, model->output_count,
                                  litert.GetCompiledModelOutputBufferRequirements);
    for (size_t index = 0; index < model->input_count; index++) {
        size_t size;
        MUST(GetTensorBufferPackedSize, model->inputs[index], &size);
        if (size != model->given[index]->bytes ||
            !same(model->given[index]->dtype, dtype_of(&model->input_ports[index])))
            fail("input %s must be %zu bytes of %s", model->given[index]->name, size,
                 dtype_of(&model->input_ports[index]));
        write_input(model, index, model->given[index]->data);
    }
}

static void bind(void *loaded, const Tensor *tensors, size_t count) {
    Model *model = loaded;
    model->given = zeroed(model->input_count, sizeof *model->given);
    for (const Tensor *tensor = tensors; tensor != tensors + count; tensor++) {
        size_t index = 0;
        while (index < model->input_count &&
               (model->given[index] || !same(model->input_ports[index].name, tensor->name)))
            index++;
        if (index == model->input_count) fail("the model has no input %s", tensor->name);
        model->given[index] = tensor;
    }
    for (size_t index = 0; index < model->input_count; index++)
        if (!model->given[index]) fail("input %s was given no data", model->input_ports[index].name);
    prepare(model);
}

static int infer(Model *model) {
    int status = litert.RunCompiledModel(model->compiled, model->signature_index, model->input_count,
                                         model->inputs, model->output_count, model->outputs);
    // That call only queues a GPU's work. Reading the outputs waits for it.
    for (size_t index = 0; model->hardware == ON_GPU && !status && index < model->output_count; index++) {
        void *data;
        status = litert.LockTensorBuffer(model->outputs[index], &data, LOCK_TO_READ)
                     ?: litert.UnlockTensorBuffer(model->outputs[index]);
    }
    return status;
}

static size_t bytes_of(const Port *port) {
    size_t bytes = dtype_named(dtype_of(port))->bytes;
    for (int axis = 0; axis < port->type.layout.rank; axis++) bytes *= port->type.layout.sizes[axis];
    return bytes;
}

// Some outputs' sizes are known only once a run has reached them, and failed for lack of room.
static bool grow_outputs(Model *model) {
    enum { PADDING = 128 };  // XNNPACK reads past a tensor's end.
    bool has_grown = false;
    find_output_shapes(model, false);
    for (size_t index = 0; index < model->output_count; index++) {
        const Port *port = &model->output_ports[index];
        size_t size;
        MUST(GetTensorBufferPackedSize, model->outputs[index], &size);
        if (!dtype_of(port) || bytes_of(port) <= size) continue;
        MUST(CreateManagedTensorBuffer, model->environment, HOST_MEMORY, &port->type,
             bytes_of(port) + PADDING, &model->outputs[index]);
        has_grown = true;
    }
    return has_grown;
}

static void run(void *loaded) {
    Model *model = loaded;
    if (model->is_profiled) begin_profiled_run(model);
    int status = infer(model);
    while (status && grow_outputs(model)) status = infer(model);
    if (status) {  // Listening takes time, so it waits for a second failure.
        start_listening();
        infer(model);
        explain(status, "the model failed to run");
    }
    if (model->is_profiled) end_profiled_run(model);
}

static size_t port_named(const char *name, const Port *ports, size_t count) {
    for (size_t index = 0; index < count; index++)
        if (same(ports[index].name, name)) return index;
    fail("the model has no tensor %s", name);
}

// A copy, since each model keeps its tensors in the memory that suits it.
static void feed(void *loaded, const char *input, void *source, const char *output) {
    Model *model = loaded, *from = source;
    size_t to = port_named(input, model->input_ports, model->input_count);
    if (!from) return write_input(model, to, model->given[to]->data);
    size_t at = port_named(output, from->output_ports, from->output_count);
    if (bytes_of(&from->output_ports[at]) != model->given[to]->bytes)
        fail("the output %s has changed its size, and LiteRT's input %s can't follow", output, input);
    void *data;
    MUST(LockTensorBuffer, from->outputs[at], &data, LOCK_TO_READ);
    write_input(model, to, data);
    MUST(UnlockTensorBuffer, from->outputs[at]);
}

static Text fetch_outputs(void *loaded, const Json *command) {
    Model *model = loaded;
    if (has_state(model)) {  // Or they would depend on how many samples were taken.
        compile_afresh(model);
        prepare(model);
    }
    run(model);
    if (grow_outputs(model)) run(model);
    Outputs event = {.command = command};
    for (size_t index = 0; index < model->output_count; index++) {
        const Port *port = &model->output_ports[index];
        int64_t shape[MAX_RANK];
        Tensor tensor = {.name = port->name, .shape = shape, .rank = port->type.layout.rank};
        if (!is_wanted(command, port->name) || !dtype_of(port)) {
            add_output(&event, &tensor, NULL, "");
            continue;
        }
        tensor.dtype = dtype_of(port);
        for (size_t axis = 0; axis < tensor.rank; axis++) shape[axis] = port->type.layout.sizes[axis];
        Text data = {.length = bytes_of(port)};
        MUST(LockTensorBuffer, model->outputs[index], (void **)&data.data, LOCK_TO_READ);
        add_output(&event, &tensor, &data, quantization_of(port));
        MUST(UnlockTensorBuffer, model->outputs[index]);
    }
    return outputs_event(&event);
}

static void reset(void *model) { (void)model; }

const Runtime litert_runtime = {
    .name = "litert",
    .load = load,
    .bind = bind,
    .reset = reset,
    .run = run,
    .feed = feed,
    .outputs = fetch_outputs,
    .profile = profiled_runs,
};
