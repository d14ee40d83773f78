// The baseline for litert_accuracy.py: LiteRtRunCompiledModel in a loop, sharing no code with the agent.
// Usage: litert_bare_loop MODEL WARMUP_S MEASURE_S. The model maps one float tensor to one of the same shape.
// Prints each sample in milliseconds.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CPU = 1, WRITE = 1, MAX_SAMPLES = 1000000 };

// The wheel has no headers. Each of these returns a status, and takes pointers and integers.
int LiteRtCreateEnvironment(int, void *, void **), LiteRtCreateModelFromFile(void *, char *, void **);
int LiteRtCreateOptions(void **), LiteRtSetOptionsHardwareAccelerators(void *, int);
int LiteRtCreateCompiledModel(void *, void *, void *, void **), LiteRtGetModelSubgraph(void *, long, void **);
int LiteRtGetSubgraphInput(void *, long, void **), LiteRtGetRankedTensorType(void *, void *);
int LiteRtGetCompiledModelInputBufferRequirements(void *, long, long, void **);
int LiteRtCreateManagedTensorBufferFromRequirements(void *, void *, void *, void **);
int LiteRtGetTensorBufferPackedSize(void *, size_t *), LiteRtLockTensorBuffer(void *, float **, int);
int LiteRtUnlockTensorBuffer(void *), LiteRtRunCompiledModel(void *, long, long, void **, long, void **);

static void check(int status) {
    if (!status) return;
    fprintf(stderr, "LiteRT's status is %d\n", status);
    exit(1);
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int count, char **arguments) {
    if (count != 4) return 2;
    void *environment, *model, *options, *compiled, *subgraph, *tensor, *needs, *x, *y;
    int type[18];
    check(LiteRtCreateEnvironment(0, NULL, &environment));
    check(LiteRtCreateModelFromFile(environment, arguments[1], &model));
    check(LiteRtCreateOptions(&options) || LiteRtSetOptionsHardwareAccelerators(options, CPU));
    check(LiteRtCreateCompiledModel(environment, model, options, &compiled));
    check(LiteRtGetModelSubgraph(model, 0, &subgraph) || LiteRtGetSubgraphInput(subgraph, 0, &tensor));
    check(LiteRtGetRankedTensorType(tensor, type));
    check(LiteRtGetCompiledModelInputBufferRequirements(compiled, 0, 0, &needs));
    check(LiteRtCreateManagedTensorBufferFromRequirements(environment, type, needs, &x));
    check(LiteRtCreateManagedTensorBufferFromRequirements(environment, type, needs, &y));
    float *values;
    size_t bytes;
    check(LiteRtGetTensorBufferPackedSize(x, &bytes) || LiteRtLockTensorBuffer(x, &values, WRITE));
    for (size_t index = 0; index < bytes / sizeof *values; index++) values[index] = 1;
    check(LiteRtUnlockTensorBuffer(x));

    static double samples[MAX_SAMPLES];
    int taken = 0;
    double warm = now_ms() + atof(arguments[2]) * 1e3, over = warm + atof(arguments[3]) * 1e3;
    for (double start; ((start = now_ms()) < over || taken < 5) && taken < MAX_SAMPLES;) {
        check(LiteRtRunCompiledModel(compiled, 0, 1, &x, 1, &y));
        if (start >= warm) samples[taken++] = now_ms() - start;
    }
    for (int index = 0; index < taken; index++) printf("%.6f\n", samples[index]);
}
