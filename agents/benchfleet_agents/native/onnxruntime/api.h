// The calls that the agent makes into ONNX Runtime. Its C API is a table of functions that only ever grows,
// so a function is known by its position. Handles are opaque and enumerations are ints.
#pragma once
#include "json.h"

typedef void *Handle;
typedef struct Fault *Fault;  // NULL is success
typedef const char *const *Names;
typedef void LogSink(void *, int severity, const char *, const char *, const char *, const char *message);

enum { OLDEST_RELEASE = 17, MODERN_RELEASE = 24 };
enum { DEVICE_KIND_CPU = 0 };
enum { LOG_VERBOSE = 0, LOG_WARNING = 2, LOG_ERROR = 3 };
enum { TYPE_SEQUENCE = 2, TYPE_OPTIONAL = 6 };

// CALL(position, result, our name for it, parameters)
#define CALLS_IN_EVERY_RELEASE(CALL)                                                                         \
    CALL(2, const char *, fault_text, Fault)                                                                 \
    CALL(4, Fault, new_env, LogSink *, void *, int severity, const char *name, Handle *env)                  \
    CALL(6, Fault, disable_telemetry, Handle env)                                                            \
    CALL(7, Fault, new_session, Handle env, const char *path, Handle options, Handle *session)               \
    CALL(9, Fault, run, Handle session, Handle run_options, Names, Handle *in, size_t, Names, size_t,        \
         Handle *out)                                                                                        \
    CALL(10, Fault, new_options, Handle *options)                                                            \
    CALL(13, Fault, set_execution_mode, Handle options, int parallel)                                        \
    CALL(14, Fault, enable_profiling, Handle options, const char *file_prefix)                               \
    CALL(17, Fault, disable_memory_pattern, Handle options)                                                  \
    CALL(19, Fault, disable_memory_arena, Handle options)                                                    \
    CALL(22, Fault, set_log_level, Handle options, int severity)                                             \
    CALL(23, Fault, set_optimization, Handle options, int level)                                             \
    CALL(24, Fault, set_threads, Handle options, int count)                                                  \
    CALL(25, Fault, set_inter_op_threads, Handle options, int count)                                         \
    CALL(30, Fault, input_count, Handle session, size_t *)                                                   \
    CALL(31, Fault, output_count, Handle session, size_t *)                                                  \
    CALL(33, Fault, input_type, Handle session, size_t, Handle *type)                                        \
    CALL(34, Fault, output_type, Handle session, size_t, Handle *type)                                       \
    CALL(36, Fault, input_name, Handle session, size_t, Handle allocator, const char **)                     \
    CALL(37, Fault, output_name, Handle session, size_t, Handle allocator, const char **)                    \
    CALL(39, Fault, new_run_options, Handle *run_options)                                                    \
    CALL(41, Fault, set_run_log_level, Handle run_options, int severity)                                     \
    CALL(48, Fault, new_tensor, Handle allocator, const int64_t *shape, size_t rank, int dtype, Handle *)    \
    CALL(49, Fault, wrap_tensor, Handle memory, void *, size_t, const int64_t *shape, size_t rank,           \
         int dtype, Handle *)                                                                                \
    CALL(50, Fault, is_tensor, Handle value, int *)                                                          \
    CALL(51, Fault, tensor_data, Handle tensor, void **)                                                     \
    CALL(52, Fault, fill_strings, Handle tensor, Names, size_t)                                              \
    CALL(55, Fault, as_tensor_type, Handle type, Handle *tensor_type)                                        \
    CALL(56, Fault, type_kind, Handle type, int *kind)                                                       \
    CALL(60, Fault, element_type, Handle tensor_type, int *dtype)                                            \
    CALL(61, Fault, rank, Handle tensor_type, size_t *)                                                      \
    CALL(62, Fault, dimension_sizes, Handle tensor_type, int64_t *, size_t rank)                             \
    CALL(63, Fault, dimension_names, Handle tensor_type, const char **, size_t rank)                         \
    CALL(64, Fault, element_count, Handle tensor_type, size_t *)                                             \
    CALL(65, Fault, tensor_type, Handle tensor, Handle *tensor_type)                                         \
    CALL(69, Fault, new_host_memory, int arena, int kind, Handle *memory)                                    \
    CALL(76, Fault, free_memory, Handle allocator, void *)                                                   \
    CALL(78, Fault, host_allocator, Handle *allocator)                                                       \
    CALL(82, Fault, new_container, Handle *items, size_t, int kind, Handle *value)                           \
    CALL(96, void, release_value, Handle value)                                                              \
    CALL(104, Fault, as_sequence_type, Handle type, Handle *sequence_type)                                   \
    CALL(107, Fault, item_type, Handle sequence_type, Handle *type)                                          \
    CALL(110, Fault, end_profiling, Handle session, Handle allocator, char **path)                           \
    CALL(124, Fault, fix_dimension, Handle options, const char *name, int64_t size)                          \
    CALL(125, Fault, built_in_providers, Names *, int *count)                                                \
    CALL(127, Fault, string_length, Handle tensor, size_t index, size_t *)                                   \
    CALL(128, Fault, string_at, Handle tensor, size_t length, size_t index, char *into)                      \
    CALL(130, Fault, configure, Handle options, const char *key, const char *value)                          \
    CALL(131, Fault, new_allocator, Handle session, Handle memory, Handle *allocator)                        \
    CALL(133, Fault, run_bound, Handle session, Handle run_options, Handle binding)                          \
    CALL(134, Fault, new_binding, Handle session, Handle *binding)                                           \
    CALL(136, Fault, bind_input, Handle binding, const char *name, Handle value)                             \
    CALL(138, Fault, bind_output, Handle binding, const char *name, Handle memory)                           \
    CALL(140, Fault, bound_outputs, Handle binding, Handle allocator, Handle **values, size_t *)             \
    CALL(192, Fault, has_value, Handle value, int *)                                                         \
    CALL(194, Fault, tensor_memory, Handle tensor, Handle *memory)                                           \
    CALL(216, Fault, add_provider, Handle options, const char *name, Names keys, Names values, size_t)       \
    CALL(225, void, memory_device_kind, Handle memory, int *kind)                                            \
    CALL(228, Fault, add_operator_library, Handle options, const char *path)

#define CALLS_IN_MODERN_RELEASES(CALL)                                                                       \
    CALL(301, Fault, register_plugin, Handle env, const char *name, const char *path)                        \
    CALL(303, Fault, provider_devices, Handle env, Handle **devices, size_t *)                               \
    CALL(304, Fault, add_provider_device, Handle options, Handle env, Handle *devices, size_t, Names keys,   \
         Names values, size_t)                                                                               \
    CALL(312, const char *, device_provider, Handle device)                                                  \
    CALL(381, Fault, output_memories, Handle session, Handle *memories, size_t)                              \
    CALL(386, Fault, copy_tensors, Handle env, Handle *from, Handle *into, Handle stream, size_t)            \
    CALL(390, bool, has_shape, Handle tensor_type)                                                           \
    CALL(407, Fault, partitions, Handle session, Handle **partitions, size_t *)                              \
    CALL(408, Fault, partition_provider, Handle partition, const char **)                                    \
    CALL(409, Fault, partition_nodes, Handle partition, Handle **nodes, size_t *)                            \
    CALL(412, Fault, node_operator, Handle node, const char **)

typedef struct {
    Handle library;
    const char *path, *version;
    bool modern;
#define DECLARE(position, result, name, ...) result (*name)(__VA_ARGS__);
    CALLS_IN_EVERY_RELEASE(DECLARE)
    CALLS_IN_MODERN_RELEASES(DECLARE)
#undef DECLARE
} Api;

extern Api ort;

void open_api(const char *path);

// Fails with `context`, then the fault's cause. The whole text goes to the log.
_Noreturn void fail_with(Fault fault, const char *context);

static inline void check_that(Fault fault, const char *context) {
    if (fault) fail_with(fault, context);
}

static inline void check(Fault fault) { check_that(fault, "ONNX Runtime failed"); }
