// Describing a run's outputs for the `outputs` event.
#include "link.h"
#include "session.h"
#include "tensors.h"

static Text strings_of(Handle value, size_t elements) {
    Text array = {0};
    text_format(&array, "[");
    for (size_t index = 0; index < elements; index++) {
        size_t length;
        check(ort.string_length(value, index, &length));
        char *string = zeroed(length + 1, 1);
        check(ort.string_at(value, length, index, string));
        if (index) text_format(&array, ",");
        json_add_string(&array, string);
    }
    text_format(&array, "]");
    return array;
}

static Text numbers_of(Handle env, Handle value, const Tensor *tensor) {
    if (!tensor->bytes) return (Text){0};
    Handle memory, allocator, on_host = value;
    int kind;
    check(ort.tensor_memory(value, &memory));
    ort.memory_device_kind(memory, &kind);
    if (kind != DEVICE_KIND_CPU) {  // Only a modern release leaves an output there.
        check(ort.host_allocator(&allocator));
        check(ort.new_tensor(allocator, tensor->shape, tensor->rank, dtype_named(tensor->dtype)->onnx_code,
                             &on_host));
        check(ort.copy_tensors(env, &value, &on_host, NULL, 1));
    }
    void *data;
    check(ort.tensor_data(on_host, &data));
    return (Text){.data = data, .length = tensor->bytes};
}

// Its `dtype` is NULL unless it is a tensor that the protocol can carry.
static Tensor layout_of(Handle value) {
    Tensor tensor = {0};
    Handle type;
    int present, is_tensor, code;
    check(ort.has_value(value, &present));
    check(ort.is_tensor(value, &is_tensor));
    if (!present || !is_tensor) return tensor;
    check(ort.tensor_type(value, &type));
    check(ort.element_type(type, &code));
    const Dtype *dtype = dtype_with_onnx_code(code);
    if (!dtype) return tensor;
    tensor.dtype = dtype->name;
    check(ort.rank(type, &tensor.rank));
    tensor.shape = zeroed(tensor.rank, sizeof *tensor.shape);
    check(ort.dimension_sizes(type, tensor.shape, tensor.rank));
    check(ort.element_count(type, &tensor.elements));
    tensor.bytes = tensor.elements * dtype->bytes;
    return tensor;
}

Text describe_outputs(const Json *command, Handle env, Names names, Handle *values, size_t count) {
    Outputs outputs = {.command = command};
    for (size_t index = 0; index < count; index++) {
        Tensor tensor = is_wanted(command, names[index]) ? layout_of(values[index]) : (Tensor){0};
        tensor.name = names[index];
        Text data = {0};
        if (tensor.dtype)
            data = same(tensor.dtype, "string") ? strings_of(values[index], tensor.elements)
                                                : numbers_of(env, values[index], &tensor);
        add_output(&outputs, &tensor, &data, "");
    }
    return outputs_event(&outputs);
}
