#include "measure.h"

#include "link.h"
#include "process.h"

typedef struct {
    int64_t *durations_ns;
    size_t count, capacity;
} Runs;

static Runs time_runs(const Runtime *runtime, double min_runs, double min_time_s, double max_runs) {
    Runs runs = {0};
    int64_t began = now_ns(), end = began;
    while (runs.count < max_runs && (runs.count < min_runs || end - began < min_time_s * 1e9)) {
        if (runs.count == runs.capacity)
            runs.durations_ns =
                resize(runs.durations_ns, runs.capacity += runs.capacity + 1024, sizeof(int64_t));
        runtime->reset();
        int64_t start = now_ns();
        runtime->run();
        end = now_ns();
        runs.durations_ns[runs.count++] = end - start;
    }
    return runs;
}

void add_milliseconds(Text *text, int64_t duration_ns) {
    text_format(text, "%ld.%06ld", duration_ns / 1000000, duration_ns % 1000000);
}

static void add_runs(Text *members, const char *key, Runs runs) {
    json_add_key(members, key);
    text_format(members, "[");
    for (size_t index = 0; index < runs.count; index++) {
        if (index) text_format(members, ",");
        add_milliseconds(members, runs.durations_ns[index]);
    }
    text_format(members, "]");
}

static double setting(const Json *command, const char *key) {
    return json_required(command, key, JSON_NUMBER)->number;
}

Text measure(const Runtime *runtime, const Json *command) {
    double min_runs = setting(command, "min_runs"), max_runs = setting(command, "max_runs");
    double min_time_s = setting(command, "min_time_s");
    Runs warmups =
        time_runs(runtime, setting(command, "warmup_runs"), setting(command, "warmup_s"), __builtin_inf());
    Runs samples = time_runs(runtime, min_runs, min_time_s, max_runs);
    long peak_kb = peak_memory_kb();
    if (!samples.count) fail("the measure command asks for no samples");

    Text members = {0};
    json_add_key(&members, "first_run_ms");
    add_milliseconds(&members, (warmups.count ? warmups : samples).durations_ns[0]);
    add_runs(&members, "warmup_ms", warmups);
    add_runs(&members, "samples_ms", samples);
    json_add_key(&members, "peak_memory_mb");
    if (peak_kb < 0) text_format(&members, "null");
    else text_format(&members, "%.3f", peak_kb / 1024.0);
    return members;
}
