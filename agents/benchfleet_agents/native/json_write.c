#include "json.h"

// The length of the UTF-8 character at `at`, or 0 if there is none. A corrupt model's names can be any bytes.
static size_t character_length(const unsigned char *at) {
    if (*at < 0x80) return 1;
    if (*at < 0xC2 || *at > 0xF4) return 0;
    size_t length = 2 + (*at >= 0xE0) + (*at >= 0xF0);
    unsigned lowest = *at == 0xE0 ? 0xA0 : *at == 0xF0 ? 0x90 : 0x80;
    unsigned highest = *at == 0xED ? 0x9F : *at == 0xF4 ? 0x8F : 0xBF;
    if (at[1] < lowest || at[1] > highest) return 0;
    for (size_t index = 2; index < length; index++)
        if ((at[index] & 0xC0) != 0x80) return 0;
    return length;
}

void json_add_string(Text *text, const char *string) {
    text_format(text, "\"");
    while (*string) {
        unsigned char first = *string;
        size_t length = character_length((const unsigned char *)string);
        if (!length) text_format(text, "\\ufffd");
        else if (first < ' ' || first == '"' || first == '\\') text_format(text, "\\u%04x", first);
        else text_add(text, string, length);
        string += length ? length : 1;
    }
    text_format(text, "\"");
}

void json_add_key(Text *text, const char *key) {
    text_format(text, "%s\"%s\":", text->length ? "," : "", key);
}

void json_add_base64(Text *text, const Text *bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    text_format(text, "\"");
    for (size_t at = 0; at < bytes->length; at += 3) {
        size_t count = bytes->length - at < 3 ? bytes->length - at : 3;
        uint32_t bits = 0;
        for (size_t index = 0; index < count; index++)
            bits |= (uint32_t)(unsigned char)bytes->data[at + index] << (16 - 8 * index);
        char group[] = "====";
        for (size_t index = 0; index <= count; index++) group[index] = digits[bits >> (18 - 6 * index) & 63];
        text_add(text, group, 4);
    }
    text_format(text, "\"");
}
