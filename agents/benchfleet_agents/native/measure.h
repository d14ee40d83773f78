// The timing loop.
#pragma once
#include "json.h"

// Runs the blocks of a `run` command without a pause, and then sends a `ran` event for each, and for
// each stream.
void run_blocks(const Json *blocks);
