// LiteRT's profiler, whose events become a list of [name, type, provider, ms] for each run.
#include "link.h"
#include "model.h"

enum { SCOPE = 1, OPERATOR = 2, DELEGATED = 4, TIMED_BY_DELEGATE = 8 };

static Handle profiler;
static Text runs;

void begin_profiled_run(Model *model) {
    MUST(CompiledModelGetProfiler, model->compiled, &profiler);
    MUST(StartProfiler, profiler);  // This drops the last run's events.
}

static bool is_delegated(const ProfileEvent *event) { return event->kind & (DELEGATED | TIMED_BY_DELEGATE); }

// Without the subgraphs that it calls, as a WHILE does. Events are in the order of their starts.
static uint64_t own_us(const ProfileEvent *event, const ProfileEvent *end) {
    uint64_t inner_us = 0, counted_until = 0;
    for (const ProfileEvent *inner = event + 1; inner < end; inner++) {
        if (inner->start_us > event->start_us + event->elapsed_us) break;
        if (inner->kind != SCOPE || !same(inner->tag, "Invoke") || inner->start_us < counted_until) continue;
        inner_us += inner->elapsed_us;
        counted_until = inner->start_us + inner->elapsed_us;
    }
    return event->elapsed_us > inner_us ? event->elapsed_us - inner_us : 0;
}

static void add_row(Text *rows, const char *name, const char *type, const char *provider, uint64_t us) {
    const char *texts[] = {name, type, provider};
    text_format(rows, rows->length ? ",[" : "[");
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        json_add_string(rows, texts[index]);
        text_format(rows, ",");
    }
    text_format(rows, "%.3f]", us / 1000.0);
}

void end_profiled_run(Model *model) {
    static ProfileEvent *events;
    int count, partition = 0;
    MUST(GetNumProfilerEvents, profiler, &count);
    events = resize(events, count, sizeof *events);
    MUST(GetProfilerEvents, profiler, count, events);
    Text rows = {0}, name = {0};
    const char *delegate = "XNNPACK";
    for (const ProfileEvent *event = events, *end = events + count; event < end; event++) {
        name.length = 0;
        if (is_delegated(event)) {
            // A delegate numbers its own operators from 0. XNNPACK alone has no event for the partition.
            bool is_first = event == events || !is_delegated(event - 1) || event->node <= event[-1].node;
            partition += is_first;
            if (is_first) {
                bool is_announced = event > events && event[-1].kind == OPERATOR &&
                                    !node_at(model, event[-1].subgraph, event[-1].node);
                delegate = is_announced ? event[-1].tag : "XNNPACK";
            }
            text_format(&name, "partition %d, operator %lu", partition, event->node);
            add_row(&rows, name.data, event->tag, delegate, event->elapsed_us);
        } else if (event->kind == OPERATOR) {
            Handle node = node_at(model, event->subgraph, event->node), output;
            if (!node && event + 1 < end && is_delegated(event + 1)) continue;
            const char *result = "";
            if (node && litert.GetOpOutput(node, 0, &output) == 0) MUST(GetTensorName, output, &result);
            int length = strcspn(result, ";");  // The converter lists every operator that it fused.
            text_format(&name, "node %lu.%lu%s%.*s", event->subgraph, event->node, length ? " " : "", length,
                        result);
            add_row(&rows, name.data, event->tag, node ? "builtin" : event->tag, own_us(event, end));
        }
    }
    text_format(&runs, "%s[%s]", runs.length ? "," : "", rows.data ?: "");
}

Text profiled_runs(size_t max_bytes) {
    if (runs.length > max_bytes) fail("the profile is larger than the limit of %g MB", max_bytes / 0x1p20);
    Text trace = {0};
    text_format(&trace, "[%s]", runs.data ?: "");
    return trace;
}
