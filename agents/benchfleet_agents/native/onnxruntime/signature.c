// The types and shapes that a model declares.
#include "link.h"
#include "session.h"
#include "tensors.h"

typedef struct {
    size_t rank;
    int64_t *sizes;  // negative where dynamic
    const char **names;
} Shape;

static Shape shape_of(Handle tensor_type) {
    Shape shape;
    check(ort.rank(tensor_type, &shape.rank));
    shape.sizes = zeroed(shape.rank, sizeof *shape.sizes);
    shape.names = zeroed(shape.rank, sizeof *shape.names);
    check(ort.dimension_sizes(tensor_type, shape.sizes, shape.rank));
    check(ort.dimension_names(tensor_type, shape.names, shape.rank));
    return shape;
}

bool has_fixed_shape(Handle type) {
    Handle tensor_type;
    check(ort.as_tensor_type(type, &tensor_type));
    if (!tensor_type) return false;
    Shape shape = shape_of(tensor_type);
    for (size_t axis = 0; axis < shape.rank; axis++)
        if (shape.sizes[axis] < 0) return false;
    return shape.rank > 0;  // An unknown rank also reads as 0.
}

static void add_shape(Text *text, Handle tensor_type) {
    if (ort.modern && !ort.has_shape(tensor_type)) {
        text_format(text, "null");
        return;
    }
    Shape shape = shape_of(tensor_type);
    text_format(text, "[");
    for (size_t axis = 0; axis < shape.rank; axis++) {
        if (axis) text_format(text, ",");
        if (shape.sizes[axis] >= 0) text_format(text, "%ld", shape.sizes[axis]);
        else if (shape.names[axis] && *shape.names[axis]) json_add_string(text, shape.names[axis]);
        else text_format(text, "null");
    }
    text_format(text, "]");
}

void describe_inputs(Session *session) {
    Text *text = &session->loaded->inputs;
    Handle allocator, type, tensor_type;
    size_t count;
    check(ort.host_allocator(&allocator));
    check(ort.input_count(session->handle, &count));
    for (size_t index = 0; index < count; index++) {
        const char *name;
        int code;
        check(ort.input_name(session->handle, index, allocator, &name));
        check(ort.input_type(session->handle, index, &type));
        check(ort.as_tensor_type(type, &tensor_type));
        if (!tensor_type) fail("input %s is not a tensor, and benchfleet can only feed tensors", name);
        check(ort.element_type(tensor_type, &code));
        const Dtype *dtype = dtype_with_onnx_code(code);
        if (!dtype) fail("input %s has ONNX element type %d, which benchfleet can't feed", name, code);

        text_format(text, "%s{\"name\":", index ? "," : "");
        json_add_string(text, name);
        text_format(text, ",\"dtype\":\"%s\",\"shape\":", dtype->name);
        add_shape(text, tensor_type);
        text_format(text, "}");
    }
}
