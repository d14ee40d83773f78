#include "link.h"

static int events_fd = STDOUT;

// Sleeps in the kernel, and wakes for no data: only a pipe's hang-up or a socket's shutdown.
static void *exit_when_input_closes(void *unused) {
    (void)unused;
    struct pollfd input = {.fd = STDIN, .wanted = POLLRDHUP};
    while (poll(&input, 1, -1) < 1) continue;
    _exit(0);
}

void link_open(void) {
    events_fd = dup(STDOUT);
    dup2(STDERR, STDOUT);
    unsigned long watcher;
    if (pthread_create(&watcher, NULL, exit_when_input_closes, NULL) != 0) fail("can't start a thread");
}

void link_read(void *into, size_t size) {
    for (size_t done = 0; done < size;) {
        long count = read(STDIN, (char *)into + done, size - done);
        if (count <= 0) _exit(0);
        done += count;
    }
}

const Json *link_receive(const char *command) {
    Text line = {0};
    char byte;
    do {  // A byte at a time, because raw data may follow the line.
        link_read(&byte, 1);
        text_add(&line, &byte, 1);
    } while (byte != '\n');
    const Json *message = json_parse(line.data);
    const char *received = json_required(message, "command", JSON_STRING)->string;
    if (command && !same(received, command)) fail("expected the command %s, not %s", command, received);
    return message;
}

void link_flush(Text *piece) {
    for (size_t done = 0; done < piece->length;) {
        long count = write(events_fd, piece->data + done, piece->length - done);
        if (count <= 0) _exit(1);
        done += count;
    }
    piece->length = 0;
}

void link_send(const char *event, const Text *members) {
    Text line = {0};
    text_format(&line, "{\"event\":\"%s\"%s", event, members->length ? "," : "");
    if (members->length) text_add(&line, members->data, members->length);
    text_format(&line, "}\n");
    link_flush(&line);
}

void fail(const char *format, ...) {
    static volatile bool failing;  // Reporting a lack of memory takes memory.
    static Mutex first;
    if (failing) {
        poll(NULL, 0, 1000);  // It may be another stream, which is still reporting.
        _exit(1);
    }
    failing = true;
    pthread_mutex_lock(&first);
    Text message = {0}, members = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    json_add_key(&members, "message");
    json_add_string(&members, message.data);
    link_send("error", &members);
    _exit(1);
}

static int log_fd, heard_fd;
static Mutex listening;

void start_listening(void) {
    int ends[2];
    pthread_mutex_lock(&listening);
    // More than the pipe holds is dropped, so that the runtime never waits.
    if (pipe2(ends, O_NONBLOCK) != 0) fail("can't make a pipe");
    heard_fd = ends[0];
    log_fd = dup(STDERR);
    dup2(ends[1], STDERR);
    close(ends[1]);
}

const char *stop_listening(Gist *gist) {
    enum { MAX_QUOTED = 600 };
    dup2(log_fd, STDERR);
    close(log_fd);
    Text heard = {0}, quoted = {0};
    char chunk[4096];
    for (long count; (count = read(heard_fd, chunk, sizeof chunk)) > 0;) text_add(&heard, chunk, count);
    close(heard_fd);
    pthread_mutex_unlock(&listening);
    text_add(&heard, "\n", 1);
    if (heard.length > 1) dprintf(STDERR, "%.*s", (int)heard.length - 1, heard.data);
    for (char *line = heard.data, *end; quoted.length < MAX_QUOTED; line = end + 1) {
        if (!(end = strchr(line, '\n'))) break;
        *end = 0;
        line += strspn(line, " ");
        const char *kept = gist ? gist(line) : line;
        if (*kept && !(quoted.length && strstr(quoted.data, kept)))
            text_format(&quoted, "%s%s", quoted.length ? "; " : "", kept);
    }
    return quoted.length ? quoted.data : NO_REASON;
}
