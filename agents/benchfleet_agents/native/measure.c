#include "measure.h"

#include "link.h"
#include "process.h"

static const double STEADY_RATIO = 0.96;
enum { MOST_RUNS_TO_DOUBLE = 250000 };

typedef struct {
    int64_t *durations_ns;
    size_t count, capacity;
} Runs;

// Adds to `runs`. The counts include those that it has already. With a gap, runs go on without a pause,
// but only one is kept for each `gap_s` that has passed.
static Runs time_runs(const Runtime *runtime, Runs runs, double min_runs, double min_time_s,
                      double max_runs, double gap_s) {
    int64_t began = now_ns(), end = began, due = began;
    while (runs.count < max_runs && (runs.count < min_runs || end - began < min_time_s * 1e9)) {
        if (runs.count == runs.capacity)
            runs.durations_ns =
                resize(runs.durations_ns, runs.capacity += runs.capacity + 1024, sizeof(int64_t));
        runtime->reset();
        int64_t start = now_ns();
        runtime->run();
        end = now_ns();
        if (start < due) continue;
        runs.durations_ns[runs.count++] = end - start;
        due += (int64_t)(gap_s * 1e9);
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

static int64_t fastest(Runs runs, size_t from, size_t to) {
    int64_t best = INT64_MAX;
    for (size_t index = from; index < to; index++)
        if (runs.durations_ns[index] < best) best = runs.durations_ns[index];
    return best;
}

// The least warm-up, doubled for as long as its later half sets a clearly better time.
static Runs warm_up(const Runtime *runtime, const Json *command) {
    double deadline_s = now_ns() / 1e9 + json_optional(command, "warmup_max_s", JSON_NUMBER)->number;
    Runs runs = time_runs(runtime, (Runs){0}, setting(command, "warmup_runs"), setting(command, "warmup_s"),
                          __builtin_inf(), 0);
    while (runs.count > 1 && runs.count <= MOST_RUNS_TO_DOUBLE) {
        double left_s = deadline_s - now_ns() / 1e9;
        size_t half = (runs.count + 1) / 2;
        if (left_s <= 0 || fastest(runs, half, runs.count) >= STEADY_RATIO * fastest(runs, 0, half)) break;
        runs = time_runs(runtime, runs, runs.count + 1, left_s, 2 * runs.count, 0);
    }
    return runs;
}

Text measure(const Runtime *runtime, const Json *command) {
    double min_runs = setting(command, "min_runs"), max_runs = setting(command, "max_runs");
    double min_time_s = setting(command, "min_time_s");
    double gap_s = json_optional(command, "sample_gap_s", JSON_NUMBER)->number;
    Runs warmups = warm_up(runtime, command);
    Runs samples = time_runs(runtime, (Runs){0}, min_runs, min_time_s, max_runs, gap_s);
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
