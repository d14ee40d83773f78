// Answers each line of hex digits with the JSON in it, as the native agent reads it, or with "refused".
#include "link.h"

int getchar(void);

static void *back[5];
void __asan_handle_no_return(void);

_Noreturn void fail(const char *format, ...) {
    (void)format;
    __asan_handle_no_return();
    __builtin_longjmp(back, 1);
}

static void echo(const Json *value, Text *text) {
    if (value->kind == JSON_STRING) json_add_string(text, value->string);
    else if (value->kind == JSON_NUMBER) text_format(text, "\"%a\"", value->number);
    else if (value->kind == JSON_BOOL) text_format(text, value->number ? "true" : "false");
    else if (value->kind == JSON_NULL) text_format(text, "null");
    else {
        text_format(text, value->kind == JSON_ARRAY ? "[" : "{");
        for (size_t index = 0; index < value->count; index++) {
            if (index) text_format(text, ",");
            if (value->kind == JSON_OBJECT) {
                json_add_string(text, value->items[index].key);
                text_format(text, ":");
            }
            echo(&value->items[index], text);
        }
        text_format(text, value->kind == JSON_ARRAY ? "]" : "}");
    }
}

// In memory of just its size, so that the sanitizer sees a read past its end.
static const char *next_source(void) {
    Text source = {0};
    text_add(&source, "", 0);
    for (int digit; (digit = getchar()) != '\n';) {
        if (digit < 0) _exit(0);
        char byte = strtol((char[]){digit, getchar(), 0}, NULL, 16);
        text_add(&source, &byte, 1);
    }
    return resize(source.data, source.length + 1, 1);
}

int main(void) {
    for (;;) {
        if (__builtin_setjmp(back)) dprintf(STDOUT, "refused\n");
        Text answer = {0};
        echo(json_parse(next_source()), &answer);
        dprintf(STDOUT, "%s\n", answer.data);
    }
}
