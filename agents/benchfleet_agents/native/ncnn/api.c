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

static int log_fd, heard_fd;

void start_listening(void) {
    int ends[2];
    // More than the pipe holds is dropped, so that ncnn never waits.
    if (pipe2(ends, O_NONBLOCK) != 0) fail("can't make a pipe");
    heard_fd = ends[0];
    log_fd = dup(STDERR);
    dup2(ends[1], STDERR);
    close(ends[1]);
}

const char *stop_listening(void) {
    enum { MAX_QUOTED = 600 };
    dup2(log_fd, STDERR);
    close(log_fd);
    Text heard = {0}, quoted = {0};
    char chunk[4096];
    for (long count; (count = read(heard_fd, chunk, sizeof chunk)) > 0;) text_add(&heard, chunk, count);
    close(heard_fd);
    if (!heard.length) return "ncnn gave no reason";
    dprintf(STDERR, "%s", heard.data);
    text_add(&quoted, "", 0);
    for (const char *line = heard.data; *(line += strspn(line, " \n")) && quoted.length < MAX_QUOTED;) {
        int length = strcspn(line, "\n");
        text_format(&quoted, "%s%.*s", quoted.length ? "; " : "", length, line);
        line += length;
    }
    return quoted.data;
}
