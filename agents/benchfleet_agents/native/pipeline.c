#include "pipeline.h"

#include "link.h"
#include "process.h"

static void *model_named(const Pipeline *pipeline, const char *name) {
    for (size_t index = 0; index < pipeline->count; index++)
        if (same(pipeline->stages[index].name, name)) return pipeline->stages[index].model;
    fail("there is no stage %s", name);
}

void add_stage(Pipeline *pipeline, const Runtime *runtime, void *model, const Json *command) {
    pipeline->stages = resize(pipeline->stages, ++pipeline->count, sizeof(Stage));
    Stage *stage = last_stage(pipeline);
    *stage = (Stage){.runtime = runtime, .model = model};
    const Json *described = json_optional(command, "stage", JSON_OBJECT);
    if (!described->count) return;
    const Json *feeds = json_optional(described, "feeds", JSON_ARRAY);
    stage->name = json_required(described, "name", JSON_STRING)->string;
    stage->repeat = json_required(described, "repeat", JSON_NUMBER)->number;
    stage->feeds = zeroed(stage->feed_count = feeds->count, sizeof(Feed));
    for (size_t index = 0; index < feeds->count; index++) {
        const Json *feed = &feeds->items[index];
        stage->feeds[index] = (Feed){
            .input = json_required(feed, "input", JSON_STRING)->string,
            .output = json_required(feed, "output", JSON_STRING)->string,
            .source = model_named(pipeline, json_required(feed, "stage", JSON_STRING)->string),
        };
    }
}

void reset_pipeline(void *argument) {
    const Pipeline *pipeline = argument;
    for (const Stage *stage = pipeline->stages; stage <= last_stage(pipeline); stage++) {
        for (const Feed *feed = stage->feeds; feed != stage->feeds + stage->feed_count; feed++)
            if (feed->source == stage->model) stage->runtime->feed(stage->model, feed->input, NULL, NULL);
        stage->runtime->reset(stage->model);
    }
}

// From the stage's own last run, or else from earlier stages.
static void feed_stage(const Stage *stage, bool from_itself) {
    for (const Feed *feed = stage->feeds; feed != stage->feeds + stage->feed_count; feed++)
        if ((feed->source == stage->model) == from_itself)
            stage->runtime->feed(stage->model, feed->input, feed->source, feed->output);
}

void run_pipeline(void *argument) {
    const Pipeline *pipeline = argument;
    int64_t start = now_ns();
    for (Stage *stage = pipeline->stages; stage <= last_stage(pipeline); stage++) {
        for (size_t done = 0; done < stage->repeat; done++) {
            feed_stage(stage, done > 0);
            if (done) stage->runtime->reset(stage->model);
            stage->runtime->run(stage->model);
        }
        int64_t end = now_ns();
        stage->latest_ns = end > start ? end - start : 1;
        start = end;
    }
}
