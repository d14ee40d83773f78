// Element types, and the input tensors that follow a `bind` command.
#pragma once
#include "runtime.h"

typedef struct {
    const char *name;
    int onnx_code;
    size_t bytes;
} Dtype;

// NULL for a type that the protocol can't carry.
const Dtype *dtype_with_onnx_code(int code);
const Dtype *dtype_named(const char *name);

Tensor receive_tensor(const Json *description);
