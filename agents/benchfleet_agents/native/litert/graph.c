// What the agent needs to know of a .tflite file's graph.
#include "link.h"
#include "model.h"

// Fields of the file's schema.
enum { MODEL_SUBGRAPHS = 2, MODEL_EXTERNAL_BUFFERS = 9 };
enum { SUBGRAPH_TENSORS = 0, SUBGRAPH_INPUTS = 1, TENSOR_SHAPE_SIGNATURE = 7 };

// The caller unmaps it, or its pages would count twice towards the peak memory.
static Text map_file(Model *model) {
    int fd = open(model->path, O_RDONLY);
    long size = lseek(fd, 0, SEEK_END);
    if (!size) fail("can't load the model: the file is empty");
    char *content = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (content == (void *)-1) fail("can't load the model: %s can't be read", model->path);
    close(fd);
    return (Text){.data = content, .length = size};
}

static const int32_t *follow(const int32_t *offset) { return (void *)((char *)offset + (uint32_t)*offset); }

// A vector in a flatbuffer's table: its length, then its items. NULL if it is absent.
static const int32_t *vector_in(const int32_t *table, int field) {
    const uint16_t *slots = (void *)((char *)table - *table);
    bool is_there = 2 * (2 + field) < slots[0] && slots[2 + field];
    return is_there ? follow((void *)((char *)table + slots[2 + field])) : NULL;
}

// LiteRT checks the offsets of a model in memory, but follows those of a file wherever they lead.
void verify_file(Model *model) {
    Text file = map_file(model);
    Handle checked;
    TRY("can't load the model", CreateModelFromBuffer, model->environment, file.data, file.length, &checked);
    litert.DestroyModel(checked);
    // Such a model names a file on the device for LiteRT to read.
    const int32_t *elsewhere = vector_in(follow((void *)file.data), MODEL_EXTERNAL_BUFFERS);
    if (elsewhere && *elsewhere)
        fail("can't load the model: its weights are in another file; export it with its weights inside");
    munmap(file.data, file.length);
}

static int subgraph_of_signature(Model *model) {
    Handle wanted, subgraph;
    MUST(GetSignatureSubgraph, model->signature, &wanted);
    for (int index = 0;; index++) {
        MUST(GetModelSubgraph, model->file, index, &subgraph);
        if (subgraph == wanted) return index;
    }
}

// The C API shows them only where the file also has `has_rank`, which older converters don't write.
// By now LiteRT has checked every offset and index that this follows.
void mark_dynamic_sizes(Model *model, size_t input, Layout *layout) {
    Text file = map_file(model);
    const int32_t *subgraphs = vector_in(follow((void *)file.data), MODEL_SUBGRAPHS);
    const int32_t *subgraph = follow(&subgraphs[1 + subgraph_of_signature(model)]);
    int32_t tensor = vector_in(subgraph, SUBGRAPH_INPUTS)[1 + input];
    const int32_t *sizes =
        vector_in(follow(&vector_in(subgraph, SUBGRAPH_TENSORS)[1 + tensor]), TENSOR_SHAPE_SIGNATURE);
    for (int axis = 0; sizes && sizes[0] == layout->rank && axis < layout->rank; axis++)
        if (sizes[1 + axis] < 0) layout->sizes[axis] = -1;
    munmap(file.data, file.length);
}

Handle node_at(Model *model, size_t subgraph, size_t node) {
    Handle found;
    size_t count;
    MUST(GetModelSubgraph, model->file, subgraph, &found);
    MUST(GetNumSubgraphOps, found, &count);
    if (node >= count) return NULL;
    MUST(GetSubgraphOp, found, node, &found);
    return found;
}

static bool any_node(Model *model, bool (*matches)(Handle node)) {
    size_t subgraphs;
    MUST(GetNumModelSubgraphs, model->file, &subgraphs);
    Handle node;
    while (subgraphs--)
        for (size_t index = 0; (node = node_at(model, subgraphs, index)); index++)
            if (matches(node)) return true;
    return false;
}

static bool keeps_state(Handle node) {
    // LSTM, RNN, SVDF, their forms for sequences, and ASSIGN_VARIABLE.
    static const int codes[] = {16, 24, 27, 35, 44, 46, 52, 144};
    int code;
    MUST(GetOpCode, node, &code);
    for (size_t index = 0; index < COUNT_OF(codes); index++)
        if (code == codes[index]) return true;
    return false;
}

static bool reads_quantized(Handle node) {
    size_t inputs;
    Handle tensor;
    int kind = 0;
    MUST(GetNumOpInputs, node, &inputs);
    while (inputs-- && !kind)
        if (litert.GetOpInput(node, inputs, &tensor) == 0 && tensor)
            MUST(GetQuantizationTypeId, tensor, &kind);
    return kind;
}

bool has_state(Model *model) { return any_node(model, keeps_state); }

bool is_quantized(Model *model) { return any_node(model, reads_quantized); }
