// The part of LiteRT's C API that the agent calls.
#pragma once
#include "runtime.h"

typedef void *Handle;

enum { ON_CPU = 1, ON_GPU = 2, ON_NPU = 4 };
enum { LOCK_TO_READ, LOCK_TO_WRITE };
enum { MAX_RANK = 8 };

typedef struct {
    unsigned rank : 7, has_strides : 1;
    int32_t sizes[MAX_RANK];
    uint32_t strides[MAX_RANK];
} Layout;

typedef struct {
    int element;
    Layout layout;
} TensorType;

typedef struct {
    float scale;
    int64_t zero_point;
} Quantization;

typedef struct {
    int64_t tag, kind;  // each an enum and its padding
    union {
        int64_t number;
        const char *text;
    };
} EnvironmentOption;

typedef struct {
    const char *tag;
    int kind;
    uint64_t start_us, elapsed_us;
    size_t memory[6];
    uint64_t node, subgraph;
    int source;
} ProfileEvent;

// Each has `LiteRt` before its name and returns a status, which is 0 for success.
#define CALLS(CALL)                                                                               \
    CALL(CreateEnvironment, int, const EnvironmentOption *, Handle *)                             \
    CALL(CreateModelFromFile, Handle, const char *, Handle *)                                     \
    CALL(CreateModelFromBuffer, Handle, const void *, size_t, Handle *)                           \
    CALL(GetNumModelSubgraphs, Handle, size_t *)                                                  \
    CALL(GetModelSubgraph, Handle, size_t, Handle *)                                              \
    CALL(GetNumSubgraphOps, Handle, size_t *)                                                     \
    CALL(GetSubgraphOp, Handle, size_t, Handle *)                                                 \
    CALL(GetOpCode, Handle, int *)                                                                \
    CALL(GetNumOpInputs, Handle, size_t *)                                                        \
    CALL(GetOpInput, Handle, size_t, Handle *)                                                    \
    CALL(GetOpOutput, Handle, size_t, Handle *)                                                   \
    CALL(GetNumModelSignatures, Handle, size_t *)                                                 \
    CALL(GetModelSignature, Handle, size_t, Handle *)                                             \
    CALL(GetSignatureSubgraph, Handle, Handle *)                                                  \
    CALL(GetSignatureKey, Handle, const char **)                                                  \
    CALL(GetNumSignatureInputs, Handle, size_t *)                                                 \
    CALL(GetNumSignatureOutputs, Handle, size_t *)                                                \
    CALL(GetSignatureInputName, Handle, size_t, const char **)                                    \
    CALL(GetSignatureOutputName, Handle, size_t, const char **)                                   \
    CALL(GetSignatureInputTensorByIndex, Handle, size_t, Handle *)                                \
    CALL(GetSignatureOutputTensorByIndex, Handle, size_t, Handle *)                               \
    CALL(GetTensorName, Handle, const char **)                                                    \
    CALL(GetRankedTensorType, Handle, TensorType *)                                               \
    CALL(GetQuantizationTypeId, Handle, int *)                                                    \
    CALL(GetPerTensorQuantization, Handle, Quantization *)                                        \
    CALL(CreateOptions, Handle *)                                                                 \
    CALL(SetOptionsHardwareAccelerators, Handle, int)                                             \
    CALL(CreateOpaqueOptions, const char *, void *, void (*)(void *), Handle *)                   \
    CALL(AddOpaqueOptions, Handle, Handle)                                                        \
    CALL(CreateCompiledModel, Handle, Handle, Handle, Handle *)                                   \
    CALL(CompiledModelResizeInputTensor, Handle, size_t, size_t, const int *, size_t)             \
    CALL(GetCompiledModelInputTensorLayout, Handle, size_t, size_t, Layout *)                     \
    CALL(GetCompiledModelOutputTensorLayouts, Handle, size_t, size_t, Layout *, bool)             \
    CALL(GetCompiledModelInputBufferRequirements, Handle, size_t, size_t, Handle *)               \
    CALL(GetCompiledModelOutputBufferRequirements, Handle, size_t, size_t, Handle *)              \
    CALL(CreateManagedTensorBufferFromRequirements, Handle, const TensorType *, Handle, Handle *) \
    CALL(CreateManagedTensorBuffer, Handle, int, const TensorType *, size_t, Handle *)            \
    CALL(GetTensorBufferPackedSize, Handle, size_t *)                                             \
    CALL(LockTensorBuffer, Handle, void **, int)                                                  \
    CALL(UnlockTensorBuffer, Handle)                                                              \
    CALL(RunCompiledModel, Handle, size_t, size_t, Handle *, size_t, Handle *)                    \
    CALL(CompiledModelGetProfiler, Handle, Handle *)                                              \
    CALL(StartProfiler, Handle)                                                                   \
    CALL(GetNumProfilerEvents, Handle, int *)                                                     \
    CALL(GetProfilerEvents, Handle, int, ProfileEvent *)

// NULL before release 2.4.
#define NEWER_CALLS(CALL)                                                                         \
    CALL(CompiledModelGetDelegationMetrics, Handle, Handle *)                                     \
    CALL(GetDelegationMetricsTotalNodeCount, Handle, int *)                                       \
    CALL(GetNumDelegationMetricsAccelerators, Handle, size_t *)                                   \
    CALL(GetDelegationMetricsAccelerator, Handle, size_t, Handle *)                               \
    CALL(GetAcceleratorDelegationMetricsHardwareType, Handle, int *)                              \
    CALL(GetAcceleratorDelegationMetricsDelegatedNodeCount, Handle, int *)

typedef struct {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
    CALLS(DECLARE)
    NEWER_CALLS(DECLARE)
#undef DECLARE
    void (*DestroyModel)(Handle), (*DestroyCompiledModel)(Handle);
} LiteRt;

extern LiteRt litert;

void open_litert(const char *path);
// Ends `start_listening`. Unless the status is 0, fails with `context` and the errors that LiteRT printed.
void explain(int status, const char *context);
void require_success(int status, const char *name);
const char *litert_errors(const char *line);

// For a call that only a fault of the agent or a damaged model can fail.
#define MUST(name, ...) require_success(litert.name(__VA_ARGS__), #name)
// For one whose failure the user must understand.
#define TRY(context, name, ...) (start_listening(), explain(litert.name(__VA_ARGS__), context))
