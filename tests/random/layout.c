// layout.c: indents generated text by the words that open and close its blocks.
#include "tests/random/generator.h"

#include <string.h>

static bool starts_with(const char *line, const char *word) {
    size_t length = strlen(word);
    return !strncmp(line, word, length) && strchr(" ;.\n", line[length]);
}

static bool ends_with(const char *line, size_t length, const char *ending) {
    size_t size = strlen(ending);
    return length >= size && !strncmp(line + length - size, ending, size);
}

const char *random_lay_out(Arena *arena, const char *source) {
    Text text = {.arena = arena};
    int depth = 0;
    bool hangs = false; // the line before has left a lone statement to follow
    for (const char *line = source; *(line += strspn(line, " \n"));) {
        size_t length = strcspn(line, "\n");
        const char *next = line + length;
        while (line[length - 1] == ' ')
            length--;
        bool opens = starts_with(line, "begin") || starts_with(line, "repeat") ||
                     starts_with(line, "asm") || starts_with(line, "case");
        depth -= depth && (starts_with(line, "end") || starts_with(line, "until"));
        int indent = depth + (hangs && !starts_with(line, "begin"));
        text_printf(&text, "%*s%.*s\n", indent * 4, "", (int)length, line);
        depth += opens;
        hangs = ends_with(line, length, " then") || ends_with(line, length, " do") ||
                ends_with(line, length, "else");
        line = next;
    }
    return text_string(&text);
}
