// results.c: the results of tests, as text, JUnit XML and JSON.
#include "clients/replay/script/script.h"

#include "compiler/base/plaintext.h"

#include <string.h>

enum { MAX_SHOWN_LINE = 160 };

static const char *field(const TestJob *job, const char *key) {
    return json_string_value(json_object_get(job->result, key));
}

static json_int_t line_at(const TestJob *job, size_t depth) {
    return json_integer_value(json_array_get(json_object_get(job->result, "lines"), depth));
}

bool job_passed(const TestJob *job) {
    return !field(job, "error");
}

static void add_source_line(Text *text, const Script *script, json_int_t number) {
    Bytes rest = script->text;
    for (json_int_t at = 1; at < number && rest.size; at++)
        plaintext_take_line(&rest);
    Bytes line = plaintext_take_line(&rest);
    text_printf(text, "%5lld | %.*s\n", number,
                (int)(line.size < MAX_SHOWN_LINE ? line.size : MAX_SHOWN_LINE),
                (const char *)line.data);
}

static const char *indented(Arena *arena, const char *lines, const char *indent) {
    Text text = {.arena = arena};
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        text_printf(&text, "%s%.*s\n", indent, (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
    return text_string(&text);
}

const char *job_describe_failure(Arena *arena, const TestJob *job, const char *indent) {
    Text text = {.arena = arena};
    const char *path = job->script->path;
    if (line_at(job, 0)) {
        text_printf(&text, "%s:%lld: %s\n", path, line_at(job, 0), field(job, "error"));
        add_source_line(&text, job->script, line_at(job, 0));
    } else {
        text_printf(&text, "%s: %s\n", path, field(job, "error"));
    }
    for (size_t depth = 1; line_at(job, depth); depth++)
        text_printf(&text, "called from %s:%lld\n", path, line_at(job, depth));
    const json_t *frames = json_object_get(job->result, "frames");
    if (frames)
        text_printf(&text, "at frame %lld\n", json_integer_value(frames));
    return indented(arena, text_string(&text), indent);
}

const char *job_output(Arena *arena, const TestJob *job, const char *indent) {
    return indented(arena, field(job, "output") ? field(job, "output") : "", indent);
}

static const char *xml(Arena *arena, const char *raw, bool in_attribute) {
    Text text = {.arena = arena};
    for (const char *at = command_printable(arena, raw); *at; at++) {
        if (strchr(in_attribute ? "&<>\"\n\t" : "&<>", *at))
            text_printf(&text, "&#%d;", *at);
        else if (strncmp(at, "\xEF\xBF", 2) == 0 && (at[2] == '\xBE' || at[2] == '\xBF'))
            at += 2; // XML cannot hold U+FFFE or U+FFFF
        else
            text_append(&text, at, 1);
    }
    return text_string(&text);
}

static double seconds(const TestJob *job) {
    return json_real_value(json_object_get(job->result, "seconds"));
}

static void add_counts(Text *text, const TestJob *jobs, size_t count) {
    size_t failures = 0;
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        failures += !job_passed(&jobs[i]);
        total += seconds(&jobs[i]);
    }
    text_printf(text, " tests=\"%zu\" failures=\"%zu\" errors=\"0\" time=\"%.3f\">\n", count,
                failures, total);
}

static void add_case(Text *text, const TestJob *job) {
    Arena *arena = text->arena;
    const char *path = xml(arena, job->script->path, true);
    text_printf(text, "    <testcase name=\"%s\" classname=\"%s\" file=\"%s\" time=\"%.3f\">\n",
                xml(arena, job->name, true), path, path, seconds(job));
    if (!job_passed(job))
        text_printf(text, "      <failure message=\"%s\">%s</failure>\n",
                    xml(arena, field(job, "error"), true),
                    xml(arena, job_describe_failure(arena, job, ""), false));
    if (field(job, "output"))
        text_printf(text, "      <system-out>%s</system-out>\n",
                    xml(arena, field(job, "output"), false));
    text_add(text, "    </testcase>\n");
}

const char *jobs_junit(Arena *arena, const TestJob *jobs, size_t count) {
    Text text = {.arena = arena};
    text_add(&text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    add_counts(&text, jobs, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && jobs[end].script == jobs[first].script)
            end++;
        text_printf(&text, "  <testsuite name=\"%s\"", xml(arena, jobs[first].script->path, true));
        add_counts(&text, jobs + first, end - first);
        for (size_t i = first; i < end; i++)
            add_case(&text, &jobs[i]);
        text_add(&text, "  </testsuite>\n");
    }
    text_add(&text, "</testsuites>\n");
    return text_string(&text);
}

json_t *jobs_json(Arena *arena, const TestJob *jobs, size_t count) {
    json_t *tests = json_array();
    json_int_t failed = 0;
    for (const TestJob *job = jobs; job < jobs + count; job++) {
        json_t *test =
            json_pack("{ss ss sb}", "name", job->name, "file",
                      command_printable(arena, job->script->path), "ok", job_passed(job));
        json_object_update(test, job->result);
        json_array_append_new(tests, test);
        failed += !job_passed(job);
    }
    return json_pack("{sb sI sI so}", "ok", count && !failed, "passed", (json_int_t)count - failed,
                     "failed", failed, "tests", tests);
}
