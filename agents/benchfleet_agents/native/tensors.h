// Element types, the input tensors that follow a `bind` command, and the `outputs` event.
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

typedef struct {
    const Json *command;
    Text items;
    double bytes;
} Outputs;

// Fails unless `name` is one of the model's `names`.
size_t position_of(const char *name, const char *const *names, size_t count);
bool is_wanted(const Json *command, const char *output);
// One without a `dtype` gets only its name. `more` is further members, each after a comma.
void add_output(Outputs *outputs, const Tensor *tensor, const Text *data, const char *more);
Text outputs_event(const Outputs *outputs);
