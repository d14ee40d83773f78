// ONNX Runtime's messages, less the C++ source locations and signatures around their cause.
#include "api.h"
#include "link.h"

static const char *after(const char *at, const char *prefix) {
    return strncmp(at, prefix, strlen(prefix)) == 0 ? at + strlen(prefix) : at;
}

// The end of the word at `word` if it is a place in the source, such as model.cc:180, else NULL.
static const char *end_of_location(const char *word) {
    const char *end = word + strcspn(word, " \n"), *line = end;
    while (line > word && line[-1] >= '0' && line[-1] <= '9') line--;
    static const char *const suffixes[] = {".cc:", ".h:", ".cpp:"};
    for (size_t index = 0; index < COUNT_OF(suffixes); index++) {
        long length = strlen(suffixes[index]);
        if (line < end && line - word > length && strncmp(line - length, suffixes[index], length) == 0)
            return end;
    }
    return NULL;
}

// A signature ends with the word that closes its parameters, then perhaps `const` and template arguments.
static const char *end_of_signature(const char *start) {
    int depth = 0;
    for (const char *at = start; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (*at != ')' || depth) continue;
        const char *end = after(at + 1, " const");
        if (*end && *end != ' ') continue;
        if (after(end, " onnxruntime::") != end && strstr(end, "::<lambda")) continue;
        bool templated = after(end, " [with ") != end || after(end, " [T") != end;
        return templated && strstr(end, "] ") ? strstr(end, "] ") + 1 : end;
    }
    return start;
}

// Past "[ONNXRuntimeError] : 11 : EP_FAIL : ".
static const char *end_of_code(const char *at) {
    for (int field = 0; field < 3 && strstr(at, " : "); field++) at = strstr(at, " : ") + strlen(" : ");
    return at;
}

static const char *cause_of(const char *at) {
    Text cause = {0};
    text_add(&cause, "", 0);
    if (after(at, "Load model from ") != at && strstr(at, " failed:"))
        at = after(strstr(at, " failed:"), " failed:");
    while (*(at += strspn(at, " \n"))) {
        const char *location_end = end_of_location(at);
        size_t length = strcspn(at, " \n");
        if (after(at, "[ONNXRuntimeError] : ") != at) {
            at = end_of_code(at);
        } else if (!location_end) {
            text_format(&cause, "%s%.*s", cause.length ? " " : "", (int)length, at);
            at += length;
        } else if (strcspn(at, "/") <
                   length) {  // A full path comes with a signature, a bare name with a name.
            at = end_of_signature(location_end);
        } else {
            at = after(location_end, " ");
            at += strcspn(at, " \n");
        }
    }
    // A failed assertion goes too, unless it is all that the message says.
    const char *assertion_end = strstr(cause.data, " was false. ");
    return assertion_end ? after(assertion_end, " was false. ") : cause.data;
}

void fail_with(Fault fault, const char *context) {
    const char *whole = ort.fault_text(fault), *cause = cause_of(whole);
    dprintf(STDERR, "%s\n", whole);
    fail("%s: %s", context, *cause ? cause : whole);
}
