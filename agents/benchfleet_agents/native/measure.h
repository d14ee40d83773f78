// The timing loop.
#pragma once
#include "runtime.h"

// Carries out a `measure` command, and returns the members of the `measured` event.
Text measure(const Runtime *runtime, const Json *command);
void add_milliseconds(Text *text, int64_t duration_ns);
