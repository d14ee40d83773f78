#include "execute.h"

#include "link.h"
#include "process.h"

enum { MOST_IN_A_WRITE = 1 << 18, MOST_OUTPUT = 1 << 25, CANNOT_START = 127 };

static int64_t in_ns(struct timespec time) { return time.seconds * 1000000000 + time.nanoseconds; }

static int64_t wall_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return in_ns(now);
}

static int start(const Json *command, int output) {
    const Json *words = json_required(command, "argv", JSON_ARRAY);
    const char **argv = zeroed(words->count + 1, sizeof *argv);
    for (size_t index = 0; index < words->count; index++)
        argv[index] = json_as(&words->items[index], JSON_STRING)->string;
    if (!words->count) fail("there is no program to execute");
    const Json *env = json_optional(command, "env", JSON_OBJECT);
    const char *libraries = json_optional(command, "libraries", JSON_STRING)->string;
    const char *others = json_optional(env, "LD_LIBRARY_PATH", JSON_STRING)->string ?: getenv("LD_LIBRARY_PATH");
    unsigned timeout_s = json_optional(command, "timeout_s", JSON_NUMBER)->number;
    Text path = {0};
    if (libraries) text_format(&path, "%s%s%s", libraries, others && *others ? ":" : "", others ? others : "");

    int child = fork();
    if (child < 0) fail("can't start %s", argv[0]);
    if (child) return child;
    prctl(PR_SET_PDEATHSIG, (long)SIGKILL);  // The agent ends when its link does, and takes the program along.
    for (size_t index = 0; index < env->count; index++)
        setenv(env->items[index].key, json_as(&env->items[index], JSON_STRING)->string, 1);
    if (libraries) setenv("LD_LIBRARY_PATH", path.data, 1);
    dup2(open("/dev/null", O_RDONLY), STDIN);
    dup2(output, STDOUT);
    dup2(output, STDERR);
    alarm(timeout_s);  // It outlasts the exec.
    execvp(argv[0], argv);
    dprintf(STDERR, "can't start %s\n", argv[0]);
    _exit(CANNOT_START);
}

// The next write and its time. Even an empty one has a stamp, and the end has none.
static bool receive(int source, Text *data, int64_t *at_ns) {
    struct {
        size_t size;
        int level, kind;
        struct timespec time;
    } stamp = {0};
    struct iovec into = {data->data, MOST_IN_A_WRITE};
    struct msghdr message = {.parts = &into, .part_count = 1, .control = &stamp, .control_size = sizeof stamp};
    long count = recvmsg(source, &message, 0);
    data->length = count > 0 ? count : 0;
    *at_ns = stamp.size ? in_ns(stamp.time) : wall_ns();
    return count > 0 || stamp.size;
}

static bool holds(const Text *data, const char *mark) {
    return mark && *mark && memmem(data->data, data->length, mark, strlen(mark));
}

// Lists its writes in `members`, and returns whether its time is up.
static bool follow(const Json *command, int source, int64_t started_ns, Text *members) {
    const char *began = json_optional(command, "began", JSON_STRING)->string;
    const char *ended = json_optional(command, "ended", JSON_STRING)->string;
    bool marked = json_optional(command, "marked", JSON_BOOL)->number;
    int64_t limit_ns = json_optional(command, "stop_after_s", JSON_NUMBER)->number * 1e9, began_ns = 0, at_ns;
    Text data = {.data = zeroed(MOST_IN_A_WRITE, 1)};
    for (size_t size = 0, count = 0; receive(source, &data, &at_ns); count++) {
        if ((size += data.length) > MOST_OUTPUT) fail("the program printed more than %d MB", MOST_OUTPUT >> 20);
        text_format(members, "%s[%ld,", count ? "," : "", (long)(at_ns - started_ns));
        json_add_base64(members, &data);
        text_format(members, "]");
        if (!began_ns && holds(&data, began)) {
            began_ns = at_ns;
            if (marked) link_send("began", &(Text){0});
        } else if (began_ns && holds(&data, ended)) {
            if (marked) link_send("ended", &(Text){0});
            if (limit_ns && at_ns - began_ns >= limit_ns) return true;
        }
    }
    return false;
}

void execute(const Json *command) {
    const Json *affinity = json_optional(command, "affinity", JSON_ARRAY);
    if (affinity->count) pin_to_cores(affinity);
    // The kernel stamps each write to such a socket, so it doesn't matter how late we wake to read it.
    int ends[2], on = 1, status = 0;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
        setsockopt(ends[0], SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on) != 0)
        fail("can't make a socket for the program's output");
    int64_t started_ns = wall_ns();
    int child = start(command, ends[1]);
    close(ends[1]);
    Text members = {0};
    text_format(&members, "\"output\":[");
    bool stopped = follow(command, ends[0], started_ns, &members);
    if (stopped) kill(child, SIGKILL);
    close(ends[0]);
    struct rusage usage = {0};
    if (wait4(child, &status, 0, &usage) != child) fail("can't tell how the program ended");
    require_still_pinned();
    int signal = status & 0x7f;
    text_format(&members, "],\"status\":%d", stopped ? 0 : signal ? -signal : status >> 8 & 0xff);
    // A child starts with its parent's peak, so one that is no higher is unknown.
    if (usage.peak_kb > peak_memory_kb())
        text_format(&members, ",\"peak_memory_mb\":%.3f", usage.peak_kb / 1024.0);
    link_send("exited", &members);
}
