// What the kernel knows of this process.
#pragma once
#include "json.h"

int64_t now_ns(void);
// Pins this thread, and so every thread that it starts later, to exactly these cores.
void pin_to_cores(const Json *cores);
int usable_core_count(void);
// Negative where the kernel doesn't say.
long peak_memory_kb(void);
bool has_mapped_file(const char *part_of_path);
