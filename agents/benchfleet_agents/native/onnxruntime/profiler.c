// ONNX Runtime's profiler. Its file has no name once the model is loaded, so that a kill leaves nothing.
#include "link.h"
#include "session.h"

static Handle profiled;
static Text folder;
static int trace_fd = -1;

void start_profiler(Session *session) {
    const char *places[] = {getenv("TMPDIR"), "/data/local/tmp", "/tmp"};
    for (size_t index = 0; index < COUNT_OF(places); index++) {
        if (!places[index] || !*places[index]) continue;
        folder = (Text){0};
        text_format(&folder, "%s/benchfleet-profile-XXXXXX", places[index]);
        if (!mkdtemp(folder.data)) continue;
        Text prefix = {0};
        text_format(&prefix, "%s/trace", folder.data);
        check(ort.enable_profiling(session->options, prefix.data));
        return;
    }
    fail("the device has no temporary folder to write a profile in; set TMPDIR there");
}

// The runtime opens the file with the session, adding the time to its name, and fills it at the end.
void hold_profile_file(Session *session) {
    profiled = session->handle;
    void *listing = opendir(folder.data);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        if (entry->name[0] == '.') continue;
        Text path = {0};
        text_format(&path, "%s/%s", folder.data, entry->name);
        trace_fd = open(path.data, O_RDONLY);
        unlink(path.data);
    }
    rmdir(folder.data);
}

Text finish_profile(size_t max_bytes) {
    if (trace_fd < 0) fail("this build of ONNX Runtime wrote no profile");
    Handle allocator;
    char *path;
    check(ort.host_allocator(&allocator));
    check(ort.end_profiling(profiled, allocator, &path));
    Text trace = {0};
    char chunk[4096];
    for (long count; (count = read(trace_fd, chunk, sizeof chunk)) > 0;) {
        text_add(&trace, chunk, count);
        if (trace.length > max_bytes)
            fail("the profile is larger than the limit of %g MB", max_bytes / 0x1p20);
    }
    return trace;
}
