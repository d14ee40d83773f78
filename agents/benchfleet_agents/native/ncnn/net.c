// ncnn as one of the agent's runtimes. A sample covers what one of benchncnn's loops does.
#include "net.h"

#include "link.h"
#include "process.h"

static Wrapper *net;
static int input_count, output_count;
static const char **input_names, **output_names;
static Mat *inputs;

static const char **names(const char *(*name_at)(Wrapper *, int), int count) {
    const char **all = zeroed(count, sizeof *all);
    for (int index = 0; index < count; index++) all[index] = name_at(net, index);
    return all;
}

static void describe_blobs(Loaded *loaded) {
    input_names = names(ncnn.net_get_input_name, input_count = ncnn.net_get_input_count(net));
    output_names = names(ncnn.net_get_output_name, output_count = ncnn.net_get_output_count(net));
    if (!output_count) fail("the network has no output");
    for (int index = 0; index < input_count; index++) {
        text_format(&loaded->inputs, "%s{\"name\":", index ? "," : "");
        json_add_string(&loaded->inputs, input_names[index]);
        text_format(&loaded->inputs, ",\"dtype\":\"float32\",\"shape\":null}");
    }
}

static void load(const Json *command, Loaded *loaded) {
    const char *backend = json_required(command, "backend", JSON_STRING)->string;
    const char *model = json_required(command, "model", JSON_STRING)->string;
    bool on_vulkan = same(backend, "vulkan");
    if (!on_vulkan && !same(backend, "cpu")) fail("ncnn has no backend %s, only cpu and vulkan", backend);
    open_ncnn(json_required(command, "library", JSON_STRING)->string);
    // Some builds give only the date, and the wheel's spelling is 1.0.DATE.
    Text version = {0};
    text_format(&version, "%s%s", strchr(ncnn.version(), '.') ? "" : "1.0.", ncnn.version());
    loaded->version = version.data;

    net = ncnn.net_create();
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
    describe_blobs(loaded);
}

static Mat empty_mat(const Tensor *tensor) {
    const int64_t *size = tensor->shape;
    switch (tensor->rank) {
        case 1: return ncnn.mat_create_1d(size[0], NULL);
        case 2: return ncnn.mat_create_2d(size[1], size[0], NULL);
        case 3: return ncnn.mat_create_3d(size[2], size[1], size[0], NULL);
        case 4: return ncnn.mat_create_4d(size[3], size[2], size[1], size[0], NULL);
    }
    fail("input %s has %zu dimensions, and ncnn takes 1 to 4", tensor->name, tensor->rank);
}

static Mat mat_of(const Tensor *tensor) {
    if (!same(tensor->dtype, "float32"))
        fail("input %s must be float32, not %s", tensor->name, tensor->dtype);
    if (!tensor->elements || tensor->elements > INT32_MAX)
        fail("ncnn can't take %zu elements in input %s", tensor->elements, tensor->name);
    Mat mat = empty_mat(tensor);
    float *data = ncnn.mat_get_data(mat);
    if (!data) fail("input %s needs more memory than the device has", tensor->name);
    // ncnn pads each channel.
    size_t channels = tensor->rank > 2 ? tensor->shape[0] : 1, bytes = tensor->bytes / channels;
    for (size_t channel = 0; channel < channels; channel++)
        memcpy(data + channel * ncnn.mat_get_cstep(mat), (char *)tensor->data + channel * bytes, bytes);
    return mat;
}

static void bind(const Tensor *tensors, size_t count) {
    inputs = zeroed(input_count, sizeof *inputs);
    for (const Tensor *tensor = tensors; tensor != tensors + count; tensor++) {
        int index = 0;
        while (index < input_count && !same(input_names[index], tensor->name)) index++;
        if (index == input_count) fail("the network has no input %s", tensor->name);
        inputs[index] = mat_of(tensor);
    }
    for (int index = 0; index < input_count; index++)
        if (!inputs[index]) fail("input %s was given no data", input_names[index]);
}

// Returns ncnn's status, and names the blob at fault if that isn't 0.
static int infer(const char **blob) {
    int status = 0;
    Extractor extractor = ncnn.extractor_create(net);
    for (int index = 0; !status && index < input_count; index++)
        status = ncnn.extractor_input(extractor, *blob = input_names[index], inputs[index]);
    for (int index = 0; !status && index < output_count; index++) {
        Mat output;
        status = ncnn.extractor_extract(extractor, *blob = output_names[index], &output);
        ncnn.mat_destroy(output);
    }
    ncnn.extractor_destroy(extractor);
    return status;
}

static void run(void) {
    const char *blob, *again;
    int status = infer(&blob);
    if (status == 0) return;
    start_listening();  // Listening takes time, so it waits for a second failure.
    infer(&again);
    fail("the network failed to compute %s, with status %d: %s", blob, status, stop_listening(NULL));
}

static void reset(void) {}

const Runtime ncnn_runtime = {.name = "ncnn", .load = load, .bind = bind, .reset = reset, .run = run};
