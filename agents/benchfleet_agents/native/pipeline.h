// The models of one stream, which a run takes in order. A plain case has one, without a name.
#pragma once
#include "runtime.h"

typedef struct {
    const char *input, *output;
    void *source;
} Feed;

typedef struct {
    const Runtime *runtime;
    void *model;
    const char *name;
    size_t repeat, feed_count;
    Feed *feeds;
    int64_t latest_ns;
} Stage;

typedef struct {
    Stage *stages;
    size_t count;
} Pipeline;

// `command` is the model's `load`.
void add_stage(Pipeline *pipeline, const Runtime *runtime, void *model, const Json *command);
static inline Stage *last_stage(const Pipeline *pipeline) { return &pipeline->stages[pipeline->count - 1]; }

// Off the clock, before every run.
void reset_pipeline(void *pipeline);
void run_pipeline(void *pipeline);
