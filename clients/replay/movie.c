// movie.c: an FM2 file is lines of `key value`, then a record for each frame from power-on:
//
//     record = "|" commands "|" pad "|" pad "|" expansion "|"     (four pads with a Four Score)
//     pad    = the eight columns RLDUTSBA, "." or a space for a button that is up; or nothing
//
// With `binary 1`, one "|" is followed by a byte of commands and a byte for each pad, per frame.
#include "clients/replay/movie.h"

#include "compiler/base/plaintext.h"

#include <ctype.h>
#include <nettle/base16.h>
#include <nettle/base64.h>
#include <nettle/md5.h>
#include <string.h>
#include <strings.h>

enum { NO_DEVICE, GAMEPAD, BUTTONS = 8, MAX_NUMBER = 100000000 };

typedef struct {
    Arena *arena;
    Movie *movie;
    Bytes rest;
    unsigned line;
    uint32_t version, length, binary, four_score, ports[2];
} Reader;

static void drop(Bytes *bytes, size_t count) {
    bytes->data += count;
    bytes->size -= count;
}

static Bytes trimmed(Bytes text) {
    while (text.size && isspace(text.data[0]))
        drop(&text, 1);
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    return text;
}

// Takes from `text` up to the first of `separators`, and drops that.
static Bytes take_until(Bytes *text, const char *separators) {
    Bytes taken = {text->data, 0};
    while (taken.size < text->size &&
           !(text->data[taken.size] && strchr(separators, text->data[taken.size])))
        taken.size++;
    drop(text, taken.size + (taken.size < text->size));
    return taken;
}

static bool take_prefix(Bytes *text, const char *prefix) {
    size_t size = strlen(prefix);
    bool found = text->size >= size && strncasecmp((const char *)text->data, prefix, size) == 0;
    if (found)
        drop(text, size);
    return found;
}

static bool is_word(Bytes text, const char *word) {
    return take_prefix(&text, word) && text.size == 0;
}

static bool read_number(Bytes text, uint32_t *number) {
    text = trimmed(text);
    *number = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!isdigit(text.data[i]) || *number > MAX_NUMBER)
            return false;
        *number = *number * 10 + (text.data[i] - '0');
    }
    return text.size > 0;
}

// One that cannot be read is treated as absent: it only serves a note.
static void read_checksum(Movie *movie, Bytes value) {
    uint8_t bytes[32];
    size_t size = 0;
    if (take_prefix(&value, "base64:") && value.size <= 32) {
        struct base64_decode_ctx context;
        base64_decode_init(&context);
        base64_decode_update(&context, &size, bytes, value.size, (const char *)value.data);
    } else if (take_prefix(&value, "0x") && value.size <= 32) {
        struct base16_decode_ctx context;
        base16_decode_init(&context);
        base16_decode_update(&context, &size, bytes, value.size, (const char *)value.data);
    }
    movie->has_checksum = size == sizeof movie->checksum;
    if (movie->has_checksum)
        memcpy(movie->checksum, bytes, size);
}

static const char *read_setting(Reader *reader, Bytes line) {
    uint32_t pal = 0, disk = 0, expansion = 0;
    const struct {
        const char *key;
        uint32_t *number;
    } numbers[] = {{"version", &reader->version},
                   {"length", &reader->length},
                   {"binary", &reader->binary},
                   {"fourscore", &reader->four_score},
                   {"port0", &reader->ports[0]},
                   {"port1", &reader->ports[1]},
                   {"port2", &expansion},
                   {"palFlag", &pal},
                   {"FDS", &disk}};
    Bytes key = take_until(&line, " \t"), value = trimmed(line);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (is_word(key, numbers[i].key) && !read_number(value, numbers[i].number))
            return text_format(reader->arena, "`%s` must be followed by a number", numbers[i].key);
    if (is_word(key, "romChecksum"))
        read_checksum(reader->movie, value);
    if (memchr(key.data, '|', key.size))
        return "a frame must start with `|`";
    if (is_word(key, "savestate") || is_word(key, "saveram"))
        return "it starts from saved state; record it from power-on";
    if (pal)
        return "it was recorded on a PAL console; record it with the NTSC region";
    if (disk || expansion || reader->ports[0] > GAMEPAD || reader->ports[1] > GAMEPAD)
        return "it uses a device other than the standard pads";
    return NULL;
}

static const char *add_frame(Reader *reader, uint32_t commands, const uint8_t pads[2]) {
    if (commands & ~(unsigned)(MOVIE_RESET | MOVIE_POWER))
        return "the only commands that can be replayed are 1 (reset) and 2 (power)";
    VECTOR_PUSH(reader->arena, reader->movie->frames,
                (MovieFrame){(uint8_t)commands, {pads[0], pads[1]}});
    return NULL;
}

static const char *read_record(Reader *reader, Bytes line) {
    uint32_t commands;
    uint8_t pads[2] = {0};
    if (!take_prefix(&line, "|") || !read_number(take_until(&line, "|"), &commands))
        return "expected a frame, such as |0|R......A|........||";
    for (unsigned port = 0; port < 2; port++) {
        if (!line.size || !memchr(line.data, '|', line.size))
            return "the frame is cut short";
        Bytes columns = take_until(&line, "|");
        if (columns.size != BUTTONS && columns.size != 0)
            return text_format(reader->arena, "pad %u has %zu columns, not the eight of RLDUTSBA",
                               port + 1, columns.size);
        for (size_t i = 0; i < columns.size; i++)
            pads[port] = pads[port] << 1 | (columns.data[i] != '.' && columns.data[i] != ' ');
    }
    return add_frame(reader, commands, pads);
}

static bool has_pad(const Reader *reader, unsigned port) {
    return reader->four_score || reader->ports[port] == GAMEPAD;
}

static const char *read_binary_records(Reader *reader) {
    Bytes *rest = &reader->rest;
    size_t size = reader->four_score ? 5 : 1 + has_pad(reader, 0) + has_pad(reader, 1);
    const char *error = NULL;
    drop(rest, 1);
    while (!error && rest->size && reader->movie->frames.count < reader->length) {
        if (rest->size < size)
            return "the last frame is cut short";
        uint8_t pads[2] = {has_pad(reader, 0) ? rest->data[1] : 0,
                           has_pad(reader, 1) ? rest->data[1 + has_pad(reader, 0)] : 0};
        error = add_frame(reader, rest->data[0], pads);
        drop(rest, size);
    }
    return error;
}

static const char *read_lines(Reader *reader) {
    const char *error = NULL;
    while (!error && reader->rest.size && reader->movie->frames.count < reader->length) {
        if (reader->binary && reader->rest.data[0] == '|')
            return read_binary_records(reader);
        Bytes line = plaintext_take_line(&reader->rest);
        reader->line++;
        if (line.size && (line.data[0] == '|' || reader->movie->frames.count))
            error = read_record(reader, line);
        else if (line.size)
            error = read_setting(reader, line);
    }
    return error;
}

const char *movie_read(Arena *arena, Bytes file, Movie *movie) {
    *movie = (Movie){0};
    file = plaintext_decode(arena, file);
    Bytes start = trimmed(file);
    if (!take_prefix(&start, "version"))
        return "it is not an FCEUX movie: an .fm2 file starts with `version 3`";
    Reader reader = {.arena = arena,
                     .movie = movie,
                     .rest = file,
                     .length = UINT32_MAX,
                     .ports = {GAMEPAD, NO_DEVICE}};
    const char *error = read_lines(&reader);
    if (error)
        return text_format(arena, "line %u: %s", reader.line, error);
    if (reader.version != 3)
        return text_format(arena, "it has version %u, and FCEUX writes version 3", reader.version);
    if (movie->frames.count == 0)
        return "it has no frames";
    if (reader.length != UINT32_MAX && movie->frames.count < reader.length)
        return text_format(arena, "it is truncated: it declares %u frames and has %u",
                           reader.length, movie->frames.count);
    return NULL;
}

bool movie_is_for_another_rom(const Movie *movie, Bytes prg_and_chr) {
    if (!movie->has_checksum)
        return false;
    uint8_t digest[MD5_DIGEST_SIZE];
    struct md5_ctx context;
    md5_init(&context);
    md5_update(&context, prg_and_chr.size, prg_and_chr.data);
    md5_digest(&context, sizeof digest, digest);
    return memcmp(digest, movie->checksum, sizeof digest) != 0;
}
