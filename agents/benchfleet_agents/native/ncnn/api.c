#include "api.h"

#include "link.h"

Api ncnn;

void *ncnn_function(const char *symbol) {
    void *function = dlsym(ncnn.library, symbol);
    if (!function)
        fail("this ncnn library lacks %s; the agent needs a shared build of release 20230223 or later",
             symbol);
    return function;
}

void open_ncnn(const char *path) {
    ncnn.library = dlopen(path, RTLD_NOW);
    if (!ncnn.library) fail("can't load the runtime library: %s", dlerror());
    if (!dlsym(ncnn.library, "ncnn_version")) fail("the library %s is not ncnn with its C API", path);
#define FETCH(result, name, ...) ncnn.name = ncnn_function("ncnn_" #name);
    C_CALLS(FETCH)
}
