// What an inference runtime provides. A new one fills this table and adds a line to main.c.
#pragma once
#include "json.h"

typedef struct {
    const char *name, *dtype;
    int64_t *shape;
    size_t rank, elements;
    void *data;  // for `string`, one char * an element
    size_t bytes;
} Tensor;

typedef struct {
    const char *version;  // NULL where the library doesn't say
    int64_t load_ns;
    long nodes, cpu_fallback_nodes;  // negative where the runtime can't tell
    Text inputs;                     // the inside of a JSON array
    Text operators;                  // the same, and without data where the runtime can't tell
    Text environment;                // the inside of a JSON object
} Loaded;

// Each function reports a fault with `fail`. A process may hold many models, each used by one thread.
typedef struct {
    const char *name;
    // Returns the `model` that the others take.
    void *(*load)(const Json *command, Loaded *loaded);
    void (*bind)(void *model, const Tensor *inputs, size_t count);
    // Before every run, and off the clock unless a stage repeats.
    void (*reset)(void *model);
    // One inference. It returns once the device has finished.
    void (*run)(void *model);
    // Gives an input the latest output of `source`, which may be the model itself. With NULL, what was bound.
    void (*feed)(void *model, const char *input, void *source, const char *output);
    // Runs once more and returns the members of the `outputs` event.
    Text (*outputs)(void *model, const Json *command);
    // Ends profiling and returns the runtime's trace. It may be NULL.
    Text (*profile)(size_t max_bytes);
} Runtime;
