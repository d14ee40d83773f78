// Tells which of Qualcomm's backends a library is. The provider runs on any of them under one name, be it
// the reference on the CPU, or one that only writes the graph to a file.
#include "link.h"
#include "session.h"

enum { QNN_GPU = 4, QNN_HTP = 6 };

// How a QnnInterface_t begins.
typedef struct {
    uint32_t backend;
    const char *provider;
    uint32_t major, minor, patch;
} Interface;

void require_qnn_accelerator(Session *session, const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    Handle library = dlopen(path, RTLD_NOW);
    if (!library) fail("the qnn backend can't load %s: %s", name, dlerror());
    uint64_t (*list)(const Interface ***, uint32_t *) = dlsym(library, "QnnInterface_getProviders");
    const Interface **interfaces;
    uint32_t count;
    if (!list || list(&interfaces, &count) != 0 || !count) fail("%s is none of QNN's backends", name);

    const Interface *found = interfaces[0];
    bool wants_gpu = same(name, "libQnnGpu.so");
    if (found->backend != (wants_gpu ? QNN_GPU : QNN_HTP))
        fail("%s is QNN's backend %s, so the time would not be the %s's", name,
             found->provider ? found->provider : "of no name", wants_gpu ? "GPU" : "NPU");

    Text *environment = &session->loaded->environment;
    json_add_key(environment, "qnn_backend");
    json_add_string(environment, wants_gpu ? "gpu" : "htp");
    json_add_key(environment, "qnn_api");
    text_format(environment, "\"%u.%u.%u\"", found->major, found->minor, found->patch);
#ifndef __aarch64__
    // Every Snapdragon is ARM. Elsewhere the HTP's library simulates it, and says nothing of that.
    if (!wants_gpu) text_format(environment, ",\"software_gpu\":true,\"adapter\":\"QNN's simulator of the NPU\"");
#endif
}
