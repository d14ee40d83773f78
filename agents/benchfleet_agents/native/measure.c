#include "measure.h"

#include "link.h"
#include "process.h"
#include "streams.h"

enum { BYTES_PER_WRITE = 8192, CACHE_LINE = 128 };

typedef struct {
    int64_t began_ns, ended_ns, cpu_ns;
    size_t from, to;  // among its stream's rows
} Ran;

// A stream's runs, a row each: its time, then each stage's, then its start if there are several streams.
// Each command uses it afresh.
typedef struct {
    int64_t *cells;
    size_t rows, capacity;
    volatile size_t in_block;  // The other streams read it.
    char apart[CACHE_LINE];
} Log;

typedef struct {
    const Json *block;
    Ran *ran;  // one for each stream
} Order;

static Log *logs;

static size_t named_stages(void) { return streams->pipeline.stages->name ? streams->pipeline.count : 0; }

static size_t row_width(void) { return 1 + named_stages() + (stream_count > 1); }

static size_t runs_of_all(void) {
    size_t count = 0;
    for (size_t index = 0; index < stream_count; index++) count += logs[index].in_block;
    return count;
}

// The counts are of all streams together, so none stops while another still has samples to take.
static void run_block(Stream *stream, const void *argument) {
    const Order *order = argument;
    double least = json_required(order->block, "min_runs", JSON_NUMBER)->number;
    double most = json_required(order->block, "max_runs", JSON_NUMBER)->number;
    int64_t length = json_optional(order->block, "min_time_s", JSON_NUMBER)->number * 1e9;
    int64_t gap = json_optional(order->block, "gap_s", JSON_NUMBER)->number * 1e9;
    Log *log = &logs[stream - streams];
    const Stage *stages = stream->pipeline.stages;
    size_t parts = named_stages(), width = row_width(), from = log->rows;
    void (*reset)(void *) = parts ? reset_pipeline : stages->runtime->reset;
    void (*run)(void *) = parts ? run_pipeline : stages->runtime->run;
    void *subject = parts ? &stream->pipeline : stages->model;

    int64_t began = now_ns(), end = began, due = began;
    for (size_t count = 0; count < most && (count < least || end - began < length); count = runs_of_all()) {
        if (width * (log->rows + 1) > log->capacity)
            log->cells = resize(log->cells, log->capacity += log->capacity + 1024, sizeof *log->cells);
        reset(subject);
        int64_t start = now_ns();
        run(subject);
        end = now_ns();
        if (start < due) continue;
        int64_t *row = &log->cells[width * log->rows++];
        row[width - 1] = start;
        row[0] = end - start;
        for (size_t part = 0; part < parts; part++) row[1 + part] = stages[part].latest_ns;
        log->in_block = log->rows - from;
        due += gap;
    }
    order->ran[stream - streams] = (Ran){began, end, .from = from, .to = log->rows};
}

// In pieces, since a whole warm-up as JSON would add to the peak memory.
static void add_column(Text *piece, const Log *log, Ran ran, size_t column) {
    text_format(piece, ":[");
    for (size_t row = ran.from; row < ran.to; row++) {
        text_format(piece, "%s%ld", row > ran.from ? "," : "", log->cells[row * row_width() + column]);
        if (piece->length > BYTES_PER_WRITE) link_flush(piece);
    }
    text_format(piece, "]");
}

static void send_block(const Log *log, Ran ran) {
    static Text piece;
    text_format(&piece, "{\"event\":\"ran\",\"began_ns\":%ld,\"ended_ns\":%ld,\"runs_ns\"", ran.began_ns,
                ran.ended_ns);
    add_column(&piece, log, ran, 0);
    for (size_t part = 0; part < named_stages(); part++) {
        text_format(&piece, part ? "," : ",\"parts_ns\":{");
        json_add_string(&piece, streams->pipeline.stages[part].name);
        add_column(&piece, log, ran, 1 + part);
    }
    if (named_stages()) text_format(&piece, "}");
    if (stream_count > 1) {
        text_format(&piece, ",\"cpu_ns\":%ld,\"starts_ns\"", ran.cpu_ns);
        add_column(&piece, log, ran, row_width() - 1);
    }
    text_format(&piece, "}\n");
    link_flush(&piece);
}

void run_blocks(const Json *blocks) {
    if (!logs) logs = zeroed(stream_count, sizeof *logs);
    for (size_t index = 0; index < stream_count; index++) logs[index].rows = 0;
    Ran *ran = zeroed(blocks->count * stream_count, sizeof *ran);
    for (size_t at = 0; at < blocks->count; at++) {
        bool marked = json_optional(&blocks->items[at], "marked", JSON_BOOL)->number;
        for (size_t index = 0; index < stream_count; index++) logs[index].in_block = 0;
        if (marked) link_send("began", &(Text){0});
        int64_t cpu_ns = stream_count > 1 ? cpu_time_ns() : 0;
        at_once(run_block, &(Order){&blocks->items[at], &ran[at * stream_count]});
        if (stream_count > 1) ran[at * stream_count].cpu_ns = cpu_time_ns() - cpu_ns;
        if (marked) link_send("ended", &(Text){0});
    }
    require_still_pinned();
    for (size_t at = 0; at < blocks->count * stream_count; at++)
        send_block(&logs[at % stream_count], ran[at]);
}
