#include "api.h"

#include "link.h"

LiteRt litert;

static void *required(void *library, const char *symbol) {
    void *function = dlsym(library, symbol);
    if (!function)
        fail("this library lacks %s; the agent needs libLiteRt.so of release 2.1.6 or later", symbol);
    return function;
}

void open_litert(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library) fail("can't load the runtime library: %s", dlerror());
    // Before this came, the functions that load a model had the same names and other parameters.
    required(library, "LiteRtCreateModelFromFd");
#define FETCH(name, ...) litert.name = required(library, "LiteRt" #name);
    CALLS(FETCH)
    FETCH(DestroyModel)
    FETCH(DestroyCompiledModel)
#define FETCH_IF_THERE(name, ...) litert.name = dlsym(library, "LiteRt" #name);
    NEWER_CALLS(FETCH_IF_THERE)
}

// The causes in lines such as "ERROR: [file.cc:12] cause", and in the traces that follow them.
const char *litert_errors(const char *line) {
    static const char *const marks[] = {"└ ", "ERROR: "};
    const char *cause = line;
    for (size_t index = 0; index < COUNT_OF(marks); index++)
        if (strncmp(cause, marks[index], strlen(marks[index])) == 0) cause += strlen(marks[index]);
    if (cause == line) return "";
    if (*cause == '[' && strchr(cause, ']')) cause = strchr(cause, ']') + 1;
    return cause + strspn(cause, " ");
}

static const char *meaning_of(int status) {
    switch (status) {
        case 1: return "invalid argument";
        case 2: return "out of memory";
        case 5: return "unsupported";
        case 500: return "unreadable file";
        case 501: return "invalid flatbuffer";
        case 504: return "compilation failed";
    }
    return NO_REASON;
}

void explain(int status, const char *context) {
    const char *said = stop_listening(litert_errors);
    if (!status) return;
    if (strstr(said, "kTfLiteArenaRwPersistent"))
        fail("%s: LiteRT's compiled models can't return an output whose size depends on the data", context);
    if (!same(said, NO_REASON)) fail("%s: %s", context, said);
    fail("%s: %s (LiteRT's status %d)", context, meaning_of(status), status);
}

void require_success(int status, const char *name) {
    if (status) fail("LiteRt%s failed with status %d; the model may be damaged", name, status);
}
