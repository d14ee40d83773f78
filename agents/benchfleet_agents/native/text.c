#include "text.h"

#include "link.h"

void *resize(void *memory, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || !(memory = realloc(memory, bytes ? bytes : 1)))
        fail("the device is out of memory");
    return memory;
}

void *zeroed(size_t count, size_t size) { return memset(resize(NULL, count, size), 0, count * size); }

static char *make_room(Text *text, size_t length) {
    if (text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 1;
        text->data = resize(text->data, text->capacity, 1);
    }
    char *room = text->data + text->length;
    text->length += length;
    room[length] = 0;
    return room;
}

void text_add(Text *text, const char *bytes, size_t length) {
    memcpy(make_room(text, length), bytes, length);
}

void text_vformat(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t length = vsnprintf(NULL, 0, format, arguments);
    vsnprintf(make_room(text, length), length + 1, format, again);
    va_end(again);
}

void text_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}
