// The part of ncnn that the agent calls. tests/native/test_ncnn.py holds these lists to ncnn's own header.
#pragma once
#include "runtime.h"

// The members of ncnn's public structs that are in use. Its other handles are opaque.
typedef struct {
    void *object;  // the C++ object behind an allocator, a net or a layer
} Wrapper;
typedef struct Reader {
    void *object, *scan;
    size_t (*read)(struct Reader *reader, void *into, size_t size);
} Reader;
typedef void *Option, *Mat, *Extractor;

// In the C API of every release from 20230223 on, with `ncnn_` before the name.
#define C_CALLS(CALL)                                                   \
    CALL(const char *, version, void)                                   \
    CALL(Wrapper *, allocator_create_pool_allocator, void)              \
    CALL(Wrapper *, allocator_create_unlocked_pool_allocator, void)     \
    CALL(int, option_get_num_threads, Option)                           \
    CALL(void, option_set_num_threads, Option, int)                     \
    CALL(void, option_set_blob_allocator, Option, Wrapper *)            \
    CALL(void, option_set_workspace_allocator, Option, Wrapper *)       \
    CALL(int, option_get_use_vulkan_compute, Option)                    \
    CALL(void, option_set_use_vulkan_compute, Option, int)              \
    CALL(Mat, mat_create_1d, int, Wrapper *)                            \
    CALL(Mat, mat_create_2d, int, int, Wrapper *)                       \
    CALL(Mat, mat_create_3d, int, int, int, Wrapper *)                  \
    CALL(Mat, mat_create_4d, int, int, int, int, Wrapper *)             \
    CALL(void, mat_destroy, Mat)                                        \
    CALL(int, mat_get_dims, Mat)                                        \
    CALL(int, mat_get_w, Mat)                                           \
    CALL(int, mat_get_h, Mat)                                           \
    CALL(int, mat_get_d, Mat)                                           \
    CALL(int, mat_get_c, Mat)                                           \
    CALL(size_t, mat_get_cstep, Mat)                                    \
    CALL(void *, mat_get_data, Mat)                                     \
    CALL(Reader *, datareader_create, void)                             \
    CALL(int, layer_get_typeindex, Wrapper *)                           \
    CALL(int, layer_get_support_vulkan, Wrapper *)                      \
    CALL(Wrapper *, net_create, void)                                   \
    CALL(Option, net_get_option, Wrapper *)                             \
    CALL(int, net_load_param, Wrapper *, const char *)                  \
    CALL(int, net_load_model_datareader, Wrapper *, Reader *)           \
    CALL(int, net_get_input_count, Wrapper *)                           \
    CALL(int, net_get_output_count, Wrapper *)                          \
    CALL(const char *, net_get_input_name, Wrapper *, int)              \
    CALL(const char *, net_get_output_name, Wrapper *, int)             \
    CALL(Extractor, extractor_create, Wrapper *)                        \
    CALL(void, extractor_destroy, Extractor)                            \
    CALL(int, extractor_input, Extractor, const char *, Mat)            \
    CALL(int, extractor_extract, Extractor, const char *, Mat *)

typedef struct {
    void *library;
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    C_CALLS(DECLARE)
#undef DECLARE
} Api;

extern Api ncnn;

void open_ncnn(const char *path);
// A function that the library must have. Where the C API has a gap, the name is that of a C++ function.
void *ncnn_function(const char *symbol);
