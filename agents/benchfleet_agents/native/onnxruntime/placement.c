// Which provider runs each node. Modern releases list a session's partitions, which count the model's own
// nodes. Where that list is absent or incomplete, the session's verbose log tells, and counts the final
// graph's.
#include "link.h"
#include "session.h"

typedef struct {
    long all, on_backend, on_cpu;
} Tally;

static const Backend *wanted;
static bool is_ort_format, lists_partitions;
static Tally logged;
static Text first_error;  // A provider that can't reach its hardware logs why, and takes no node.

static void count(Tally *tally, const char *provider, long nodes) {
    tally->all += nodes;
    if (strncmp(provider, wanted->provider, strlen(wanted->provider)) == 0) tally->on_backend += nodes;
    else tally->on_cpu += nodes;  // The only other provider in the session.
}

void log_sink(void *context, int severity, const char *category, const char *logger, const char *location,
              const char *message) {
    (void)context, (void)category, (void)logger;
    if (strstr(location, "VerifyOutputSizes")) return;  // A stale output shape, in every timed run.
    if (severity >= LOG_WARNING) {
        dprintf(STDERR, "[onnxruntime %s] %s\n", location, message);
        if (severity >= LOG_ERROR && !first_error.length)
            text_format(&first_error, ". It said: %.*s", (int)strcspn(message, "\n"), message);
        return;
    }
    static const char before_provider[] = " placed on [", before_count[] = "]. Number of nodes: ";
    const char *provider = strstr(message, before_provider), *nodes = strstr(message, before_count);
    if (provider && nodes)
        count(&logged, provider + strlen(before_provider), strtol(nodes + strlen(before_count), NULL, 10));
}

void record_placement(Session *session, const Backend *backend) {
    wanted = backend;
    logged = (Tally){0};
    first_error.length = 0;
    const char *suffix = strrchr(json_required(session->command, "model", JSON_STRING)->string, '.');
    is_ort_format = suffix && strcasecmp(suffix, ".ort") == 0;
    lists_partitions = ort.modern && !is_ort_format && !backend->hidden_from_partitions;
    if (lists_partitions)
        check(ort.configure(session->options, "session.record_ep_graph_assignment_info", "1"));
    if (backend->enable && (!lists_partitions || backend->compiles_partitions))
        check(ort.set_log_level(session->options, LOG_VERBOSE));
}

static Tally ask_session(Handle session, Text *operators) {
    Tally tally = {0};
    Handle *partitions, *nodes;
    size_t partition_count, node_count;
    if (!lists_partitions) return tally;
    text_add(operators, "", 0);
    check(ort.partitions(session, &partitions, &partition_count));
    for (size_t index = 0; index < partition_count; index++) {
        const char *provider;
        check(ort.partition_provider(partitions[index], &provider));
        check(ort.partition_nodes(partitions[index], &nodes, &node_count));
        count(&tally, provider, node_count);
        for (size_t node = 0; node < node_count; node++) {
            const char *name;
            check(ort.node_operator(nodes[node], &name));
            if (operators->length) text_format(operators, ",");
            json_add_string(operators, name);
        }
    }
    return tally;
}

void check_placement(Session *session, const Backend *backend) {
    Tally listed = ask_session(session->handle, &session->loaded->operators);
    bool from_log = logged.all && !listed.on_backend;
    Tally tally = from_log ? logged : listed;
    if (backend->enable && !tally.all)
        fail("ONNX Runtime %s names no node that the %s backend takes, as when a model is folded to a constant",
             ort.version, backend->name);
    if (backend->enable && !tally.on_backend)
        fail("the %s backend takes no node of this model: all %ld would run on the CPU%s", backend->name,
             tally.all, first_error.length ? first_error.data : "");
    // The runtime adds no copies between devices to such a model, so nothing would wait for the GPU.
    if (backend->on_vulkan && is_ort_format && tally.on_cpu)
        fail("the %s backend can't share an .ort model with the CPU; give the .onnx model", backend->name);
    if (tally.all && !(from_log && backend->compiles_partitions)) session->loaded->nodes = tally.all;
    session->loaded->cpu_fallback_nodes = tally.on_cpu;
}
