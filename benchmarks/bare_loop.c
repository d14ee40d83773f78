// The baseline for accuracy.py: ONNX Runtime's Run in a loop, sharing no code with the agents.
// Usage: bare_loop LIBRARY MODEL ROWS COLUMNS WARMUP_S MEASURE_S. The model maps float x to y of the same
// shape. Prints each sample in milliseconds.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RELEASE = 17, MAX_SAMPLES = 1000000, LOG_WARNING = 2, FLOAT32 = 1 };

// Positions in the runtime's table of functions.
enum { FAULT_TEXT = 2, NEW_ENV = 3, NEW_SESSION = 7, RUN = 9, NEW_OPTIONS = 10, SET_THREADS = 24 };
enum { NEW_TENSOR = 48, TENSOR_DATA = 51, HOST_ALLOCATOR = 78 };

static void *(**table)();

static void check(void *fault) {
    if (!fault) return;
    fprintf(stderr, "%s\n", (char *)table[FAULT_TEXT](fault));
    exit(1);
}

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static size_t loop(void *session, void *x, void *y, double seconds, int64_t *samples) {
    const char *x_name = "x", *y_name = "y";
    size_t count = 0;
    for (int64_t end = now_ns(), until = end + seconds * 1e9; end < until && count < MAX_SAMPLES;) {
        int64_t start = now_ns();
        check(table[RUN](session, NULL, &x_name, &x, (size_t)1, &y_name, (size_t)1, &y));
        end = now_ns();
        samples[count++] = end - start;
    }
    return count;
}

int main(int argc, char **argv) {
    if (argc != 7) return 2;
    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library) return fprintf(stderr, "%s\n", dlerror()), 1;
    void *(**(*entrance)(void))() = dlsym(library, "OrtGetApiBase");
    table = entrance()[0](RELEASE);

    void *env, *options, *session, *allocator, *x, *y;
    check(table[NEW_ENV](LOG_WARNING, "bare", &env));
    check(table[NEW_OPTIONS](&options));
    check(table[SET_THREADS](options, 1));
    check(table[NEW_SESSION](env, argv[2], options, &session));
    check(table[HOST_ALLOCATOR](&allocator));
    int64_t shape[] = {atoi(argv[3]), atoi(argv[4])};
    check(table[NEW_TENSOR](allocator, shape, (size_t)2, FLOAT32, &x));
    check(table[NEW_TENSOR](allocator, shape, (size_t)2, FLOAT32, &y));
    float *values;
    check(table[TENSOR_DATA](x, &values));
    for (int64_t index = 0; index < shape[0] * shape[1]; index++) values[index] = 1;

    static int64_t samples[MAX_SAMPLES];
    loop(session, x, y, atof(argv[5]), samples);
    size_t count = loop(session, x, y, atof(argv[6]), samples);
    for (size_t index = 0; index < count; index++) printf("%.6f\n", samples[index] / 1e6);
    return 0;
}
