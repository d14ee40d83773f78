// The C baseline for ncnn_accuracy.py, on ncnn's own header and sharing no code with the agents.
// Usage: ncnn_bare_loop PARAM SIZE CHANNELS WARMUP_S MEASURE_S. Prints each sample in milliseconds.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "c_api.h"

enum { MAX_SAMPLES = 1000000 };

// The C API can't tune a pool as benchncnn does.
void tune_blobs(void *, float) __asm__("_ZN4ncnn21UnlockedPoolAllocator22set_size_compare_ratioEf");
void tune_workspace(void *, float) __asm__("_ZN4ncnn13PoolAllocator22set_size_compare_ratioEf");

static size_t zeros(ncnn_datareader_t reader, void *buffer, size_t size) {
    memset(buffer, 0, size);
    return size;
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static size_t loop(ncnn_net_t net, ncnn_mat_t x, double seconds, double *samples) {
    const char *output = ncnn_net_get_output_name(net, 0);
    size_t count = 0;
    for (double start, until = now_ms() + seconds * 1e3; (start = now_ms()) < until && count < MAX_SAMPLES;) {
        ncnn_mat_t y;
        ncnn_extractor_t extractor = ncnn_extractor_create(net);
        if (ncnn_extractor_input(extractor, "b0", x) || ncnn_extractor_extract(extractor, output, &y)) exit(1);
        ncnn_mat_destroy(y);
        ncnn_extractor_destroy(extractor);
        samples[count++] = now_ms() - start;
    }
    return count;
}

int main(int argc, char **argv) {
    if (argc != 6) return 2;
    ncnn_net_t net = ncnn_net_create();
    ncnn_option_t option = ncnn_net_get_option(net);
    ncnn_allocator_t blobs = ncnn_allocator_create_unlocked_pool_allocator();
    ncnn_allocator_t workspace = ncnn_allocator_create_pool_allocator();
    tune_blobs(blobs->pthis, 0);
    tune_workspace(workspace->pthis, 0);
    ncnn_option_set_num_threads(option, 1);
    ncnn_option_set_blob_allocator(option, blobs);
    ncnn_option_set_workspace_allocator(option, workspace);
    ncnn_datareader_t reader = ncnn_datareader_create();
    reader->read = zeros;
    if (ncnn_net_load_param(net, argv[1]) || ncnn_net_load_model_datareader(net, reader)) return 1;
    ncnn_mat_t x = ncnn_mat_create_3d(atoi(argv[2]), atoi(argv[2]), atoi(argv[3]), NULL);
    ncnn_mat_fill_float(x, 0.01f);

    static double samples[MAX_SAMPLES];
    loop(net, x, atof(argv[4]), samples);
    size_t count = loop(net, x, atof(argv[5]), samples);
    for (size_t index = 0; index < count; index++) printf("%.6f\n", samples[index]);
    return 0;
}
