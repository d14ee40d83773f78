// The link to the worker: commands on standard input, events on standard output.
#pragma once
#include "json.h"

// From here on, what a library prints goes to standard error, and the process ends when its input closes.
void link_open(void);
// With NULL, any command will do.
const Json *link_receive(const char *command);
void link_read(void *into, size_t size);
// Writes a piece of an event's line, and empties it.
void link_flush(Text *piece);
// `members` is the inside of a JSON object.
void link_send(const char *event, const Text *members);
// Sends an error event and exits 1.
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);

// For a runtime that says why it failed only on standard error. What it prints between these two is logged,
// and returned as one line. `gist`, which may be NULL, picks the part of each line that is worth quoting.
#define NO_REASON "the runtime gave no reason"
typedef const char *Gist(const char *line);
void start_listening(void);
const char *stop_listening(Gist *gist);
