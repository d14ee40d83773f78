#include "api.h"

#include "link.h"

Api ort;

typedef struct {
    void *const *(*table)(uint32_t release);
    const char *(*version)(void);
} Entrance;

void open_api(const char *path) {
    setenv("ORT_DISABLE_TELEMETRY", "1", true);
    ort.path = path;
    ort.library = dlopen(path, RTLD_NOW);
    if (!ort.library) fail("can't load the runtime library: %s", dlerror());
    const Entrance *(*entrance)(void) = dlsym(ort.library, "OrtGetApiBase");
    if (!entrance) fail("the library %s is not ONNX Runtime", path);

    ort.version = entrance()->version();
    char *rest;
    long major = strtol(ort.version, &rest, 10), minor = *rest ? strtol(rest + 1, NULL, 10) : 0;
    ort.modern = major > 1 || minor >= MODERN_RELEASE;
    void *const *table = entrance()->table(ort.modern ? MODERN_RELEASE : OLDEST_RELEASE);
    if (!table)
        fail("the library is ONNX Runtime %s; the agent needs 1.%d or later", ort.version, OLDEST_RELEASE);
#define FETCH(position, result, name, ...) ort.name = table[position];
    CALLS_IN_EVERY_RELEASE(FETCH)
    if (ort.modern) {
        CALLS_IN_MODERN_RELEASES(FETCH)
    }
}
