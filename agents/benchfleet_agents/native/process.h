// What the kernel knows of this process and its files.
#pragma once
#include "json.h"

int64_t now_ns(void);
// Of all this process's threads.
int64_t cpu_time_ns(void);
// Pins this thread, and so every thread that it starts later, to exactly these cores.
void pin_to_cores(const Json *cores);
void require_still_pinned(void);
int usable_core_count(void);
// For a case that doesn't say: ONNX Runtime's own choice, within the usable cores. cores.py has the same rule.
int default_thread_count(void);
bool has_whole_machine(void);
// Negative where the kernel doesn't say.
long peak_memory_kb(void);
long thread_count(void);
// Whether the file has left the kernel's cache, which keeps those of tmpfs and mapped pages.
bool evict_file(const char *path);
// Whether a binary file has this string, with the zero byte that ends it.
bool file_has_string(const char *path, const char *string);
