// Streams: a thread each, with models of its own, so that no lock of a session or a pool is shared.
#pragma once
#include "pipeline.h"

typedef struct {
    Pipeline pipeline;
    int wake[2];  // a pipe
} Stream;

// The first is the main thread's.
extern Stream *streams;
extern size_t stream_count;

typedef void Task(Stream *stream, const void *argument);

void start_streams(size_t count);
// Each has every stream do the task on its own thread, which a GPU's context may need, and waits for all.
void in_turn(Task *task, const void *argument);
void at_once(Task *task, const void *argument);
