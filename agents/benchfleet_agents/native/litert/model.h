// A .tflite file and the one signature of it that is timed.
#pragma once
#include "api.h"

typedef struct {
    const char *path;
    Handle environment, file, options, compiled, signature;
    size_t signature_index;
    int hardware;
} Model;

extern Model model;

// compile.c
void load_model(const Json *command, Loaded *loaded);
void compile_afresh(void);

// graph.c
void verify_file(void);
// Makes the sizes negative that the file leaves open in one of the signature's inputs.
void mark_dynamic_sizes(size_t input, Layout *layout);
// NULL if the file has no such node, as for one that a delegate has made.
Handle node_at(size_t subgraph, size_t node);
// Whether a run leaves something behind that changes the next one's outputs.
bool has_state(void);
bool is_quantized(void);

// profile.c
void begin_profiled_run(void);
void end_profiled_run(void);
Text profiled_runs(size_t max_bytes);
