// form.c: parts with a filename are files; the others are `entry`, `compiler` and the options.
// A part may be both, as in `-F chr=@tiles.chr`.
#include "daemon/server/form.h"
#include "compiler/base/plaintext.h"
#include "daemon/options.h"
#include "daemon/result.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { PARSER_BUFFER = 16 << 10, MAX_PARTS = 2 * MAX_FILES };

typedef struct {
    const char *field, *filename;
    Text content;
} Part;

typedef struct {
    struct MHD_PostProcessor *parser;
    Arena *arena;
    VECTOR(Part) parts;
    bool lacks_entry;
} Form;

// The codes that say that a file which the program needs was not sent.
static const char *const missing_file_codes[] = {"E6002", "E6006", "E6011", "E6019", "E7001"};

static const char *copy_string(Arena *arena, const char *text) {
    return arena_string(arena, text ? text : "", text ? strlen(text) : 0);
}

static enum MHD_Result on_part(void *context, enum MHD_ValueKind kind, const char *field,
                               const char *filename, const char *type, const char *encoding,
                               const char *data, uint64_t offset, size_t size) {
    (void)kind, (void)type, (void)encoding;
    Form *form = context;
    Part *last = form->parts.count ? &form->parts.items[form->parts.count - 1] : NULL;
    if (!last || offset == 0) {
        Part part = {copy_string(form->arena, field),
                     copy_string(form->arena, filename),
                     {.arena = form->arena}};
        // The parser may announce a part with no bytes, and then start it again.
        if (last && last->content.size == 0 && size > 0 && !strcmp(last->field, part.field) &&
            !strcmp(last->filename, part.filename))
            form->parts.count--;
        VECTOR_PUSH(form->arena, form->parts, part); // NOLINT(clang-analyzer-core.NullDereference)
    }
    text_append(&form->parts.items[form->parts.count - 1].content, data, size);
    return form->parts.count <= MAX_PARTS ? MHD_YES : MHD_NO;
}

bool form_begin(Exchange *exchange, struct MHD_Connection *connection) {
    const char *type =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_TYPE);
    Form *form = exchange->protocol_state = HEAP_NEW(Form);
    form->arena = &exchange->arena;
    if (type && strncasecmp(type, "multipart/form-data", strlen("multipart/form-data")) == 0)
        form->parser = MHD_create_post_processor(connection, PARSER_BUFFER, on_part, form);
    return form->parser ||
           exchange_refuse(exchange, 415, "send a multipart form, as `curl -F` does", 0);
}

void form_end(Exchange *exchange) {
    Form *form = exchange->protocol_state;
    if (form && form->parser)
        MHD_destroy_post_processor(form->parser);
    free(form);
}

static bool split_parts(Exchange *exchange, Form *form, ServiceError *error) {
    bool is_whole = MHD_post_process(form->parser, (const char *)exchange->body,
                                     exchange->body ? exchange->body_size : 0) == MHD_YES;
    is_whole &= MHD_destroy_post_processor(form->parser) == MHD_YES;
    form->parser = NULL;
    if (form->parts.count > MAX_PARTS)
        return service_fail(form->arena, error, ERROR_PARAMS, "a build takes at most %d files",
                            MAX_FILES);
    return is_whole || service_fail(form->arena, error, ERROR_PARAMS,
                                    "the multipart form is malformed or cut short");
}

static bool is_one_of(const char *word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(word, words[i]) == 0)
            return true;
    return false;
}

// Options are spelled as in JSON or as on the command line.
static bool read_option(Arena *arena, const char *field, const char *value, json_t *options,
                        ServiceError *error) {
    static const char *const yes[] = {"true", "1", "yes", "on"};
    static const char *const no[] = {"false", "0", "no", "off"};
    char *name = (char *)copy_string(arena, field);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    const Option *option = option_find(name);
    json_t *earlier = json_object_get(options, name);
    if (!option)
        return service_fail(arena, error, ERROR_PARAMS,
                            "there is no option \"%.80s\"; a file is sent as -F file=@NAME", field);
    if (earlier && option->type != OPTION_LIST)
        return service_fail(arena, error, ERROR_PARAMS, "the option %s is given twice", name);
    bool is_yes = is_one_of(value, yes, COUNT_OF(yes));
    bool is_flag = option->type == OPTION_FLAG && (is_yes || is_one_of(value, no, COUNT_OF(no)));
    json_t *item = is_flag ? json_boolean(is_yes) : json_string(value);
    if (earlier)
        json_array_append_new(earlier, item);
    else
        json_object_set_new(options, name,
                            option->type == OPTION_LIST ? json_pack("[o]", item) : item);
    return true;
}

static bool read_part(Arena *arena, const Part *part, CompileRequest *compile, json_t *options,
                      ServiceError *error) {
    const char *value = *part->filename ? part->filename : text_string(&part->content);
    if (!plaintext_is_utf8(value))
        return service_fail(arena, error, ERROR_PARAMS, "names and options must be UTF-8");
    if (*part->filename && (!strcmp(part->field, "file") || !strcmp(part->field, "files")))
        return true;
    if (strcmp(part->field, "compiler") == 0)
        return service_check_compiler(arena, value, error);
    if (strcmp(part->field, "entry") != 0)
        return read_option(arena, part->field, value, options, error);
    if (compile->entry)
        return service_fail(arena, error, ERROR_PARAMS, "the entry is given twice");
    compile->entry = value;
    return true;
}

static const char *only_source(const CompileRequest *compile) {
    const char *found = NULL;
    for (size_t i = 0; i < compile->file_count; i++) {
        if (!text_ends_with(compile->files[i].name, ".nsp"))
            continue;
        if (found)
            return NULL;
        found = compile->files[i].name;
    }
    return found;
}

static bool read_request(Form *form, BuildRequest *request, ServiceError *error) {
    Arena *arena = form->arena;
    CompileRequest *compile = &request->compile;
    InputFile *files = ARENA_ARRAY(arena, InputFile, form->parts.count);
    json_t *options = json_object();
    bool is_read = true;
    compile->files = files;
    for (uint32_t i = 0; is_read && i < form->parts.count; i++) {
        const Part *part = &form->parts.items[i];
        if (*part->filename)
            files[compile->file_count++] = (InputFile){
                part->filename,
                .content = {(const uint8_t *)text_string(&part->content), part->content.size}};
        is_read = read_part(arena, part, compile, options, error);
    }
    is_read = is_read && options_from_json(arena, options, &compile->options, error);
    json_decref(options);
    if (!is_read)
        return false;
    const CompileOptions *given = &compile->options;
    if (given->debug || given->time || given->emit.count || given->dump.count)
        return service_fail(arena, error, ERROR_PARAMS,
                            "this route gives only the ROM; debug, time, emit and dump need /rpc");
    if (!compile->entry && !(compile->entry = only_source(compile)))
        return service_fail(arena, error, ERROR_PARAMS,
                            "name the program, as in -F entry=main.nsp -F file=@main.nsp");
    return request_prepare(arena, request, NULL, error);
}

static void read_body(Exchange *exchange) {
    Form *form = exchange->protocol_state;
    ServiceError error = {0};
    exchange_make_calls(exchange, 1);
    Call *call = exchange->calls;
    call->method = method_find(form->arena, "build", &error);
    call->request = ARENA_NEW(form->arena, BuildRequest);
    if (split_parts(exchange, form, &error) && read_request(form, call->request, &error)) {
        request_identify(form->arena, call->request);
        return;
    }
    form->lacks_entry = error.missing_name;
    call_fail(call, &error);
}

// This text goes to a terminal or a CI log, where control characters would act.
static void add_line(Text *text, const char *line) {
    const uint8_t *at = (const uint8_t *)line, *end = at + strlen(line);
    while (at < end) {
        uint32_t size = plaintext_character_size(at, end);
        bool is_control = *at != '\n' && plaintext_is_unprintable(at, size);
        text_append(text, is_control ? (const uint8_t *)"?" : at, is_control ? 1 : size);
        at += size ? size : 1;
    }
    text_add(text, "\n");
}

static void add_folder_hint(Text *text) {
    add_line(text, "hint: curl drops the folders from a file's name; keep them with "
                   "-F 'file=@art/t.png;filename=art/t.png'");
}

static void add_diagnostics(Text *text, const CompileResult *compiled) {
    bool lacks_file = false;
    for (uint32_t i = 0; i < compiled->diagnostics.count; i++) {
        const Diagnostic *diagnostic = &compiled->diagnostics.items[i];
        add_line(text,
                 text_format(text->arena, "%s:%u:%u: %s %s: %s", diagnostic->file, diagnostic->line,
                             diagnostic->column, diagnostic->is_error ? "error" : "warning",
                             diagnostic->code, diagnostic->message));
        if (*diagnostic->hint)
            add_line(text, text_format(text->arena, "  hint: %s", diagnostic->hint));
        lacks_file |= is_one_of(diagnostic->code, missing_file_codes, COUNT_OF(missing_file_codes));
    }
    if (lacks_file)
        add_folder_hint(text);
}

static unsigned status_of(const Form *form, int code) {
    if (form->lacks_entry || code == ERROR_BUILD_LIMIT)
        return 422;
    return code == ERROR_PARAMS ? 400 : code == ERROR_OTHER_COMPILER ? 409 : 500;
}

static void write_reply(Exchange *exchange, Reply *reply) {
    const Form *form = exchange->protocol_state;
    const Call *call = exchange->calls;
    Text text = {.arena = &exchange->arena};
    if (call->error.code) {
        reply->status = status_of(form, call->error.code);
        add_line(&text, text_format(text.arena, "error: %s", call->error.message));
        if (form->lacks_entry)
            add_folder_hint(&text);
    } else {
        Body body = body_open(call->answer);
        BuildResult result;
        if (result_is_ok(body) && body.rom_size) {
            reply->content_type = "application/octet-stream";
            reply_add(exchange, reply, body_rom(text.arena, body));
            return;
        }
        bool is_read = result_read_body(text.arena, body, true, &result);
        reply->status = !is_read ? 500 : result.compiled.ok ? 200 : 422;
        add_diagnostics(&text, &result.compiled);
    }
    reply->content_type = "text/plain; charset=utf-8";
    reply_add(exchange, reply, string_bytes(text_string(&text)));
}

const Protocol form_protocol = {read_body, write_reply, reply_refusal_as_text};
