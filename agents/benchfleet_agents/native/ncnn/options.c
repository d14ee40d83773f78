// ncnn's options, starting from those that benchncnn sets.
#include "link.h"
#include "net.h"
#include "process.h"

// The C API has no setter for use_int8_inference, and before 20260113 had none for the rest. But in every
// release these lie side by side in Option, a byte each, so they are found by their well-known defaults.
static const char *const adjacent[] = {
    "use_winograd_convolution", "use_sgemm_convolution", "use_int8_inference",  "use_vulkan_compute",
    "use_bf16_storage",         "use_fp16_packed",       "use_fp16_storage",    "use_fp16_arithmetic",
    "use_int8_packed",          "use_int8_storage",      "use_int8_arithmetic", "use_packing_layout",
};
static const struct {
    int openmp_blocktime;
    bool switches[8];
} landmark = {20, {true, true, true, false, false, true, true, true}};
enum { LANDMARK_WITHIN = 128 };
static bool *switches;  // NULL in a library laid out otherwise

static bool try_to_set(Option option, const char *name, bool on) {
    Text symbol = {0};
    text_format(&symbol, "ncnn_option_set_%s", name);
    void (*set)(Option, int) = strncmp(name, "use_", 4) == 0 ? dlsym(ncnn.library, symbol.data) : NULL;
    if (set) return set(option, on), true;
    for (size_t index = 0; switches && index < COUNT_OF(adjacent); index++)
        if (same(adjacent[index], name)) return switches[index] = on, true;
    return false;
}

// With a ratio of 0, a pool hands out any free block that is big enough.
static Wrapper *reusing_any_block(Wrapper *pool, const char *set_ratio_symbol) {
    void (*set_ratio)(void *, float) = ncnn_function(set_ratio_symbol);
    set_ratio(pool->object, 0);
    return pool;
}

static void choose_threads(Option option, const Json *command) {
    int threads = json_optional(command, "threads", JSON_NUMBER)->number;
    if (!threads && json_optional(command, "affinity", JSON_ARRAY)->count) threads = usable_core_count();
    if (!threads) threads = ncnn.option_get_num_threads(option);
    ncnn.option_set_num_threads(option, threads);
    void (*set_dynamic)(int) = ncnn_function("_ZN4ncnn15set_omp_dynamicEi");
    void (*set_team_size)(int) = ncnn_function("_ZN4ncnn19set_omp_num_threadsEi");
    set_dynamic(false);
    set_team_size(threads);
}

void choose_ncnn_options(Option option, const Json *command) {
    switches = NULL;
    for (char *at = option; !switches && at < (char *)option + LANDMARK_WITHIN; at += sizeof(int))
        if (memcmp(at, &landmark, sizeof landmark) == 0) switches = (bool *)(at + sizeof(int));
    choose_threads(option, command);
    ncnn.option_set_blob_allocator(
        option, reusing_any_block(ncnn.allocator_create_unlocked_pool_allocator(),
                                  "_ZN4ncnn21UnlockedPoolAllocator22set_size_compare_ratioEf"));
    ncnn.option_set_workspace_allocator(
        option, reusing_any_block(ncnn.allocator_create_pool_allocator(),
                                  "_ZN4ncnn13PoolAllocator22set_size_compare_ratioEf"));
    // The one switch that benchncnn turns on and older releases leave off.
    try_to_set(option, "use_int8_arithmetic", true);

    const Json *asked = json_optional(command, "options", JSON_OBJECT);
    for (const Json *item = asked->items; item != asked->items + asked->count; item++) {
        if (same(item->key, "use_vulkan_compute")) fail("use_vulkan_compute is set by the backend");
        if (!try_to_set(option, item->key, json_as(item, JSON_BOOL)->number))
            fail("the native agent can't set %s in ncnn %s", item->key, ncnn.version());
    }
}

void describe_ncnn_options(Option option, Text *environment) {
    json_add_key(environment, "threads");
    text_format(environment, "%d", ncnn.option_get_num_threads(option));
    if (!switches) return;
    Text members = {0};
    for (size_t index = 0; index < COUNT_OF(adjacent); index++) {
        json_add_key(&members, adjacent[index]);
        text_format(&members, switches[index] ? "true" : "false");
    }
    json_add_key(environment, "options");
    text_format(environment, "{%s}", members.data);
}
