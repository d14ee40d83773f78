#include "tensors.h"

#include "link.h"

static const Dtype dtypes[] = {
    {"float16", 10, 2}, {"bfloat16", 16, 2},
    {"float32", 1, 4},  {"float64", 11, 8},
    {"int8", 3, 1},     {"int16", 5, 2},
    {"int32", 6, 4},    {"int64", 7, 8},
    {"uint8", 2, 1},    {"uint16", 4, 2},
    {"uint32", 12, 4},  {"uint64", 13, 8},
    {"bool", 9, 1},     {"string", 8, sizeof(char *)},
};

// Vector code is slower on data that straddles cache lines, so match what runtimes' own allocators give.
enum { ALIGNMENT = 64 };
static const double MAX_BYTES = 1e15;

const Dtype *dtype_with_onnx_code(int code) {
    for (size_t index = 0; index < COUNT_OF(dtypes); index++)
        if (dtypes[index].onnx_code == code) return &dtypes[index];
    return NULL;
}

const Dtype *dtype_named(const char *name) {
    for (size_t index = 0; index < COUNT_OF(dtypes); index++)
        if (same(dtypes[index].name, name)) return &dtypes[index];
    fail("the native agent has no type %s", name);
}

// Returns how many bytes of the tensor it filled.
static size_t receive_strings(Tensor *tensor, size_t sent) {
    char *source = zeroed(sent + 1, 1);
    link_read(source, sent);
    const Json *strings = json_as(json_parse(source), JSON_ARRAY);
    if (strings->count > tensor->elements) fail("input %s has more data than its shape holds", tensor->name);
    for (size_t index = 0; index < strings->count; index++)
        ((const char **)tensor->data)[index] = json_as(&strings->items[index], JSON_STRING)->string;
    return strings->count * sizeof(char *);
}

static size_t receive_numbers(Tensor *tensor, size_t sent) {
    if (sent > tensor->bytes) fail("input %s has more data than its shape holds", tensor->name);
    link_read(tensor->data, sent);
    return sent;
}

static void repeat_to_fill(Tensor *tensor, size_t filled) {
    if (!filled && tensor->bytes) fail("input %s has no data", tensor->name);
    for (; filled < tensor->bytes; filled *= 2) {
        size_t left = tensor->bytes - filled;
        memcpy((char *)tensor->data + filled, tensor->data, left < filled ? left : filled);
    }
}

Tensor receive_tensor(const Json *description) {
    const Json *shape = json_required(description, "shape", JSON_ARRAY);
    Tensor tensor = {
        .name = json_required(description, "name", JSON_STRING)->string,
        .dtype = json_required(description, "dtype", JSON_STRING)->string,
        .shape = zeroed(shape->count, sizeof(int64_t)),
        .rank = shape->count,
    };
    size_t width = dtype_named(tensor.dtype)->bytes;
    double elements = 1;
    for (size_t axis = 0; axis < tensor.rank; axis++) {
        double size = json_as(&shape->items[axis], JSON_NUMBER)->number;
        if (!(size >= 0 && size < MAX_BYTES))
            fail("input %s can't have a dimension of %.0f", tensor.name, size);
        elements *= tensor.shape[axis] = size;
    }
    bool fits = elements * width < MAX_BYTES;
    char *memory = fits ? realloc(NULL, elements * width + ALIGNMENT) : NULL;
    if (!memory)
        fail("input %s needs %.0f MB, more memory than the device has", tensor.name,
             elements * width / 0x1p20);
    tensor.elements = elements;
    tensor.bytes = tensor.elements * width;
    tensor.data = __builtin_align_up(memory, ALIGNMENT);

    size_t sent = json_required(description, "bytes", JSON_NUMBER)->number;
    bool is_text = same(tensor.dtype, "string");
    repeat_to_fill(&tensor, is_text ? receive_strings(&tensor, sent) : receive_numbers(&tensor, sent));
    return tensor;
}

size_t position_of(const char *name, const char *const *names, size_t count) {
    for (size_t index = 0; index < count; index++)
        if (same(names[index], name)) return index;
    fail("the model has no tensor %s", name);
}

bool is_wanted(const Json *command, const char *output) {
    const Json *names = json_optional(command, "names", JSON_ARRAY);
    for (size_t index = 0; index < names->count; index++)
        if (same(json_as(&names->items[index], JSON_STRING)->string, output)) return true;
    return !names->count;
}

void add_output(Outputs *outputs, const Tensor *tensor, const Text *data, const char *more) {
    double max_bytes = json_required(outputs->command, "max_bytes", JSON_NUMBER)->number;
    Text *text = &outputs->items;
    text_format(text, "%s{\"name\":", text->length ? "," : "\"outputs\":[");
    json_add_string(text, tensor->name);
    if (tensor->dtype) {
        size_t cut_to = json_optional(outputs->command, "cut_to", JSON_NUMBER)->number;
        bool is_cut = cut_to && cut_to < data->length && !same(tensor->dtype, "string");
        Text sent = {.data = data->data, .length = is_cut ? cut_to : data->length};
        if ((outputs->bytes += sent.length) > max_bytes)
            fail("the outputs are too large to check: %s takes them past the limit of %g MB. "
                 "Use smaller inputs, or --expect with only the small outputs",
                 tensor->name, max_bytes / 0x1p20);
        text_format(text, ",\"dtype\":\"%s\",\"shape\":[", tensor->dtype);
        for (size_t axis = 0; axis < tensor->rank; axis++)
            text_format(text, "%s%ld", axis ? "," : "", tensor->shape[axis]);
        text_format(text, "]%s,\"data\":", more);
        json_add_base64(text, &sent);
    }
    text_format(text, "}");
}

Text outputs_event(const Outputs *outputs) {
    Text members = outputs->items;
    text_format(&members, members.length ? "]" : "\"outputs\":[]");
    return members;
}
