// What the files of the ONNX Runtime adapter share.
#pragma once
#include "api.h"
#include "runtime.h"

typedef struct {
    const Json *command;
    Loaded *loaded;
    Handle env, options, handle;
    int threads;  // 0 leaves the choice to the runtime
} Session;

typedef struct {
    const char *name, *provider;
    // Adds the provider to the session's options. NULL for the CPU's, which is always there.
    void (*enable)(Session *session);
    // Its tensors live off the host, and a run may return before the work is done.
    bool on_vulkan;
    // The session's list of partitions leaves out its nodes.
    bool hidden_from_partitions;
    // It replaces each run of nodes that it takes by one.
    bool compiles_partitions;
} Backend;

// backends.c
const Backend *backend_named(const char *name);

// nnapi.c
void enable_nnapi(Session *session);

// qnn.c
void require_qnn_accelerator(Session *session, const char *path);

// placement.c
LogSink log_sink;
void record_placement(Session *session, const Backend *backend);
void check_placement(Session *session, const Backend *backend);

// signature.c
void describe_inputs(Session *session);
bool is_as_declared(Handle value, Handle type);
bool takes_sequence(Handle session, const char *input);

// inference.c
void *prepare_outputs(Session *session, const Backend *backend);
void bind_inputs(void *model, const Tensor *inputs, size_t count);
void reset_outputs(void *model);
void run_inference(void *model);
void feed_input(void *model, const char *input, void *source, const char *output);
Text fetch_outputs(void *model, const Json *command);

// outputs.c
Text describe_outputs(const Json *command, Handle env, Names names, Handle *values, size_t count);

// profiler.c
void start_profiler(Session *session);
void hold_profile_file(Session *session);
Text finish_profile(size_t max_bytes);
