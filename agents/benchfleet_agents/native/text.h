// Memory and growing strings. The agent lives for one measurement, so nothing is freed.
#pragma once
#include "system.h"

typedef struct {
    char *data;  // ends in a zero byte once anything has been added
    size_t length, capacity;
} Text;

void *resize(void *memory, size_t count, size_t size);
void *zeroed(size_t count, size_t size);

void text_add(Text *text, const char *bytes, size_t length);
void text_vformat(Text *text, const char *format, va_list arguments);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2);

static inline bool same(const char *left, const char *right) { return strcmp(left, right) == 0; }
