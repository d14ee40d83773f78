// ncnn as one of the agent's runtimes. A sample covers what one of benchncnn's loops does.
#include "net.h"

#include "link.h"
#include "process.h"
#include "tensors.h"

typedef struct {
    Wrapper *net;
    int input_count, output_count;
    const char **input_names, **output_names;
    const Tensor **given;
    Mat *inputs, *outputs;
} Network;

static const char **names(Wrapper *net, const char *(*name_at)(Wrapper *, int), int count) {
    const char **all = zeroed(count, sizeof *all);
    for (int index = 0; index < count; index++) all[index] = name_at(net, index);
    return all;
}

static Network *describe_blobs(Wrapper *net, Loaded *loaded) {
    Network *it = zeroed(1, sizeof *it);
    *it = (Network){net, ncnn.net_get_input_count(net), .output_count = ncnn.net_get_output_count(net)};
    if (!it->output_count) fail("the network has no output");
    it->input_names = names(net, ncnn.net_get_input_name, it->input_count);
    it->output_names = names(net, ncnn.net_get_output_name, it->output_count);
    it->outputs = zeroed(it->output_count, sizeof *it->outputs);
    for (int index = 0; index < it->input_count; index++) {
        text_format(&loaded->inputs, "%s{\"name\":", index ? "," : "");
        json_add_string(&loaded->inputs, it->input_names[index]);
        text_format(&loaded->inputs, ",\"dtype\":\"float32\",\"shape\":null}");
    }
    return it;
}

static void *load(const Json *command, Loaded *loaded) {
    const char *backend = json_required(command, "backend", JSON_STRING)->string;
    const char *model = json_required(command, "model", JSON_STRING)->string;
    bool on_vulkan = same(backend, "vulkan");
    if (!on_vulkan && !same(backend, "cpu")) fail("ncnn has no backend %s, only cpu and vulkan", backend);
    open_ncnn(json_required(command, "library", JSON_STRING)->string);
    // Some builds give only the date, and the wheel's spelling is 1.0.DATE.
    Text version = {0};
    text_format(&version, "%s%s", strchr(ncnn.version(), '.') ? "" : "1.0.", ncnn.version());
    loaded->version = version.data;

    Wrapper *net = ncnn.net_create();
    choose_ncnn_options(ncnn.net_get_option(net), command);
    if (on_vulkan) choose_gpu(net, command, &loaded->environment);

    int64_t start = now_ns();
    start_listening();
    int status = ncnn.net_load_param(net, model);
    const char *said = stop_listening(NULL);
    if (status != 0) fail("can't load the network: %s", said);
    load_weights(net, json_optional(command, "weights", JSON_STRING)->string);
    loaded->load_ns = now_ns() - start;

    count_layers(net, on_vulkan, loaded);
    describe_ncnn_options(ncnn.net_get_option(net), &loaded->environment);
    return describe_blobs(net, loaded);
}

static Mat empty_mat(const Tensor *tensor) {
    const int64_t *size = tensor->shape;
    switch (tensor->rank) {
        case 1:
            return ncnn.mat_create_1d(size[0], NULL);
        case 2:
            return ncnn.mat_create_2d(size[1], size[0], NULL);
        case 3:
            return ncnn.mat_create_3d(size[2], size[1], size[0], NULL);
        case 4:
            return ncnn.mat_create_4d(size[3], size[2], size[1], size[0], NULL);
    }
    fail("input %s has %zu dimensions, and ncnn takes 1 to 4", tensor->name, tensor->rank);
}

// ncnn pads each channel, so the step from one to the next, in floats, may be more than its length.
static void copy_channels(const Tensor *layout, float *into, size_t into_step, const float *from,
                          size_t step) {
    size_t channels = layout->rank > 2 ? layout->shape[0] : 1, length = layout->elements / channels;
    for (size_t channel = 0; channel < channels; channel++)
        memcpy(into + channel * (into_step ?: length), from + channel * (step ?: length),
               length * sizeof *from);
}

static void fill(Mat mat, const Tensor *layout, const float *from, size_t step) {
    copy_channels(layout, ncnn.mat_get_data(mat), ncnn.mat_get_cstep(mat), from, step);
}

static Tensor layout_of(Mat mat, int64_t shape[4]) {
    Tensor tensor = {.dtype = "float32", .shape = shape, .elements = 1};
    int rank = ncnn.mat_get_dims(mat);
    if (rank > 2) shape[tensor.rank++] = ncnn.mat_get_c(mat);
    if (rank > 3) shape[tensor.rank++] = ncnn.mat_get_d(mat);
    if (rank > 1) shape[tensor.rank++] = ncnn.mat_get_h(mat);
    shape[tensor.rank++] = ncnn.mat_get_w(mat);
    for (size_t axis = 0; axis < tensor.rank; axis++) tensor.elements *= shape[axis];
    tensor.bytes = tensor.elements * sizeof(float);
    return tensor;
}

static Mat mat_of(const Tensor *tensor) {
    if (!same(tensor->dtype, "float32"))
        fail("input %s must be float32, not %s", tensor->name, tensor->dtype);
    if (!tensor->elements || tensor->elements > INT32_MAX)
        fail("ncnn can't take %zu elements in input %s", tensor->elements, tensor->name);
    Mat mat = empty_mat(tensor);
    if (!ncnn.mat_get_data(mat)) fail("input %s needs more memory than the device has", tensor->name);
    fill(mat, tensor, tensor->data, 0);
    return mat;
}

static void bind(void *model, const Tensor *tensors, size_t count) {
    Network *it = model;
    it->inputs = zeroed(it->input_count, sizeof *it->inputs);
    it->given = zeroed(it->input_count, sizeof *it->given);
    for (const Tensor *tensor = tensors; tensor != tensors + count; tensor++) {
        size_t index = position_of(tensor->name, it->input_names, it->input_count);
        it->inputs[index] = mat_of(it->given[index] = tensor);
    }
    for (int index = 0; index < it->input_count; index++)
        if (!it->inputs[index]) fail("input %s was given no data", it->input_names[index]);
}

// Returns ncnn's status, and names the blob at fault if that isn't 0.
static int infer(Network *it, const char **blob) {
    int status = 0;
    for (int index = 0; index < it->output_count; index++) {
        if (it->outputs[index]) ncnn.mat_destroy(it->outputs[index]);
        it->outputs[index] = NULL;
    }
    Extractor extractor = ncnn.extractor_create(it->net);
    for (int index = 0; !status && index < it->input_count; index++)
        status = ncnn.extractor_input(extractor, *blob = it->input_names[index], it->inputs[index]);
    for (int index = 0; !status && index < it->output_count; index++)
        status = ncnn.extractor_extract(extractor, *blob = it->output_names[index], &it->outputs[index]);
    ncnn.extractor_destroy(extractor);
    return status;
}

static void run(void *model) {
    const char *blob, *again;
    int status = infer(model, &blob);
    if (status == 0) return;
    start_listening();  // Listening takes time, so it waits for a second failure.
    infer(model, &again);
    fail("the network failed to compute %s, with status %d: %s", blob, status, stop_listening(NULL));
}

static void reset(void *model) { (void)model; }

static void feed(void *model, const char *input, void *source, const char *output) {
    Network *it = model, *from = source;
    size_t to = position_of(input, it->input_names, it->input_count);
    const Tensor *given = it->given[to];
    if (!from) return fill(it->inputs[to], given, given->data, 0);
    Mat made = from->outputs[position_of(output, from->output_names, from->output_count)];
    int64_t shape[4];
    if (layout_of(made, shape).rank != given->rank ||
        memcmp(shape, given->shape, given->rank * sizeof *shape))
        fail("the output %s has changed its shape, and ncnn's input %s can't follow", output, input);
    fill(it->inputs[to], given, ncnn.mat_get_data(made), ncnn.mat_get_cstep(made));
}

static Text fetch_outputs(void *model, const Json *command) {
    Network *it = model;
    run(it);
    Outputs event = {.command = command};
    for (int index = 0; index < it->output_count; index++) {
        int64_t shape[4];
        Mat made = it->outputs[index];
        Tensor tensor = is_wanted(command, it->output_names[index]) ? layout_of(made, shape) : (Tensor){0};
        tensor.name = it->output_names[index];
        Text data = {.data = zeroed(tensor.bytes + 1, 1), .length = tensor.bytes};
        if (tensor.bytes)
            copy_channels(&tensor, (float *)data.data, 0, ncnn.mat_get_data(made), ncnn.mat_get_cstep(made));
        add_output(&event, &tensor, &data, "");
    }
    return outputs_event(&event);
}

const Runtime ncnn_runtime = {
    .name = "ncnn",
    .load = load,
    .bind = bind,
    .reset = reset,
    .run = run,
    .feed = feed,
    .outputs = fetch_outputs,
};
