#include "json.h"
#include "link.h"

enum { MAX_DEPTH = 16 };

static _Noreturn void malformed(void) { fail("the agent's command is not valid JSON"); }

static bool take(const char **at, const char *token) {
    *at += strspn(*at, " \t\r\n");
    if (strncmp(*at, token, strlen(token)) != 0) return false;
    *at += strlen(token);
    return true;
}

static long parse_hex(const char **at) {
    char digits[5] = {0};
    if (strspn(*at, "0123456789abcdefABCDEF") < 4) malformed();
    memcpy(digits, *at, 4);
    *at += 4;
    return strtol(digits, NULL, 16);
}

static void parse_code_point(const char **at, Text *into) {
    long point = parse_hex(at);
    if (point >= 0xD800 && point < 0xDC00) {
        if (!take(at, "\\u")) malformed();
        point = 0x10000 + ((point & 0x3FF) << 10) + (parse_hex(at) & 0x3FF);
    }
    if (point == 0) fail("the native agent can't pass on text that contains a NUL character");
    int trailing = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    char bytes[4];
    for (int index = trailing; index > 0; index--, point >>= 6) bytes[index] = 0x80 | (point & 0x3F);
    bytes[0] = "\x00\xC0\xE0\xF0"[trailing] | point;
    text_add(into, bytes, trailing + 1);
}

static const char *parse_string(const char **at) {
    static const char escapes[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    Text text = {0};
    for (;;) {
        size_t plain = strcspn(*at, "\"\\");
        text_add(&text, *at, plain);
        *at += plain;
        if (take(at, "\"")) return text.data;
        if (!**at || !(*at)[1]) malformed();
        char escape = (*at)[1];
        *at += 2;
        if (escape == 'u') parse_code_point(at, &text);
        else if (strchr(escapes, escape)) text_add(&text, meanings + (strchr(escapes, escape) - escapes), 1);
        else malformed();
    }
}

static Json parse_value(const char **at, int depth);

static Json parse_items(const char **at, int depth, JsonKind kind, const char *closer) {
    Json whole = {.kind = kind};
    size_t capacity = 0;
    while (!take(at, closer)) {
        if (whole.count && !take(at, ",")) malformed();
        const char *key = NULL;
        if (kind == JSON_OBJECT) {
            if (!take(at, "\"")) malformed();
            key = parse_string(at);
            if (!take(at, ":")) malformed();
        }
        if (whole.count == capacity)
            whole.items = resize(whole.items, capacity += capacity + 4, sizeof(Json));
        whole.items[whole.count] = parse_value(at, depth + 1);
        whole.items[whole.count++].key = key;
    }
    return whole;
}

static Json parse_value(const char **at, int depth) {
    if (depth > MAX_DEPTH) malformed();
    if (take(at, "{")) return parse_items(at, depth, JSON_OBJECT, "}");
    if (take(at, "[")) return parse_items(at, depth, JSON_ARRAY, "]");
    if (take(at, "\"")) return (Json){.kind = JSON_STRING, .string = parse_string(at)};
    if (take(at, "true")) return (Json){.kind = JSON_BOOL, .number = 1};
    if (take(at, "false")) return (Json){.kind = JSON_BOOL};
    if (take(at, "null")) return (Json){.kind = JSON_NULL};
    char *end;
    double number = strtod(*at, &end);
    if (end == *at) malformed();
    *at = end;
    return (Json){.kind = JSON_NUMBER, .number = number};
}

const Json *json_parse(const char *source) {
    Json *value = zeroed(1, sizeof *value);
    *value = parse_value(&source, 0);
    if (source[strspn(source, " \t\r\n")]) malformed();
    return value;
}

const Json *json_as(const Json *value, JsonKind kind) {
    static const char *const kinds[] = {"null", "true or false", "a number", "text", "a list", "an object"};
    if (value->kind != kind)
        fail("%s in the agent's command must be %s", value->key ? value->key : "a value", kinds[kind]);
    return value;
}

const Json *json_optional(const Json *object, const char *key, JsonKind kind) {
    static const Json empty;
    if (object == &empty) return &empty;
    for (size_t index = 0; index < json_as(object, JSON_OBJECT)->count; index++) {
        const Json *member = &object->items[index];
        if (same(member->key, key) && member->kind != JSON_NULL) return json_as(member, kind);
    }
    return &empty;
}

const Json *json_required(const Json *object, const char *key, JsonKind kind) {
    const Json *member = json_optional(object, key, kind);
    if (member->kind == JSON_NULL) fail("the agent's command lacks %s", key);
    return member;
}
