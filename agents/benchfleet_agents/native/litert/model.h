// A .tflite file and the one signature of it that is timed.
#pragma once
#include "api.h"

typedef struct {
    const char *name;
    Handle tensor;
    TensorType type;
} Port;

typedef struct {
    const char *path;
    Handle environment, file, options, compiled, signature;
    size_t signature_index;
    int hardware;
    size_t input_count, output_count;
    Port *input_ports, *output_ports;
    const Tensor **given;
    Handle *inputs, *outputs;
    bool is_profiled;
} Model;

// compile.c
void load_model(Model *model, const Json *command, Loaded *loaded);
void compile_afresh(Model *model);

// graph.c
void verify_file(Model *model);
// Makes the sizes negative that the file leaves open in one of the signature's inputs.
void mark_dynamic_sizes(Model *model, size_t input, Layout *layout);
// NULL if the file has no such node, as for one that a delegate has made.
Handle node_at(Model *model, size_t subgraph, size_t node);
// Whether a run leaves something behind that changes the next one's outputs.
bool has_state(Model *model);
bool is_quantized(Model *model);

// profile.c
void begin_profiled_run(Model *model);
void end_profiled_run(Model *model);
Text profiled_runs(size_t max_bytes);
