// profile.c: charges each instruction's cycles to its address, and sums them by origin at the end.
// All that a builtin does is charged to the call, under a second address: the call's plus CALLS.
#include "clients/replay/profile.h"

#include "clients/replay/chart.h"

#include <stdlib.h>
#include <string.h>

enum {
    CALLS = 0x10000,
    ADDRESSES = 2 * CALLS,
    SHOWN_ROUTINES = 15,
    SHOWN_LINES = 15,
    SHOWN_IN_WORST = 5
};

typedef struct {
    uint32_t address, cycles;
} Sample;

struct Profile {
    Replay *replay;
    VECTOR(FrameCost) frames;
    uint32_t worst;              // an index into `frames`
    const char *builtins[CALLS]; // by the address of the call
    uint64_t totals[ADDRESSES];
    uint32_t cycles[ADDRESSES]; // of the frame in progress
    VECTOR(Sample) touched;     // its addresses
    VECTOR(Sample) worst_samples;
};

typedef struct {
    const char *routine, *file; // `file` may be NULL
    uint32_t line;
    uint64_t cycles;
} Row;

typedef VECTOR(Row) Rows;

static void charge(void *context, uint16_t pc, uint32_t cycles) {
    Profile *profile = context;
    const Progress *now = &profile->replay->now;
    uint32_t address = pc;
    if (now->call.kind && now->call.routine->builtin && !now->nmi.depth) {
        profile->builtins[now->call.site] = now->call.routine->builtin;
        address = CALLS + now->call.site;
    }
    if (!profile->cycles[address])
        VECTOR_PUSH(profile->replay->arena, profile->touched, (Sample){address, 0});
    profile->cycles[address] += cycles;
}

Profile *profile_start(Replay *replay) {
    Profile *profile = ARENA_NEW(replay->arena, Profile);
    profile->replay = replay;
    replay_set_profiler(replay, charge, profile);
    return profile;
}

void profile_end_frame(Profile *profile) {
    Arena *arena = profile->replay->arena;
    FrameCost frame = profile->replay->last_frame;
    bool is_worst = !profile->frames.count ||
                    frame_work(frame) > frame_work(profile->frames.items[profile->worst]);
    if (is_worst) {
        profile->worst = profile->frames.count;
        profile->worst_samples.count = 0;
    }
    VECTOR_PUSH(arena, profile->frames, frame);
    for (uint32_t i = 0; i < profile->touched.count; i++) {
        uint32_t address = profile->touched.items[i].address;
        if (is_worst)
            VECTOR_PUSH(arena, profile->worst_samples, (Sample){address, profile->cycles[address]});
        profile->totals[address] += profile->cycles[address];
        profile->cycles[address] = 0;
    }
    profile->touched.count = 0;
}

// Without debug information, a routine is a page and a line is an address.
static void add_row(const Profile *profile, Rows *rows, uint32_t address, uint64_t cycles,
                    bool by_line) {
    Arena *arena = profile->replay->arena;
    const Origin *origin = debug_user_origin(profile->replay->debug, address % CALLS);
    Row row = {.cycles = cycles};
    if (address >= CALLS && !by_line)
        row.routine = profile->builtins[address - CALLS];
    else if (origin)
        row = (Row){origin->routine, origin->file, by_line ? origin->line : 0, cycles};
    else
        row.routine = by_line ? text_format(arena, "$%04X", address)
                              : text_format(arena, "$%02X00-$%02XFF", address >> 8, address >> 8);
    VECTOR_PUSH(arena, *rows, row);
}

static int by_place(const void *a, const void *b) {
    const Row *left = a, *right = b;
    int order = strcmp(left->routine, right->routine);
    return order ? order : (left->line > right->line) - (left->line < right->line);
}

static int by_cycles(const void *a, const void *b) {
    const Row *left = a, *right = b;
    return left->cycles == right->cycles ? by_place(a, b) : left->cycles > right->cycles ? -1 : 1;
}

// Merges the rows of one place, and puts the dearest first.
static Rows ranked(Rows rows) {
    if (!rows.count)
        return rows;
    qsort(rows.items, rows.count, sizeof(Row), by_place);
    uint32_t last = 0;
    for (uint32_t i = 1; i < rows.count; i++)
        if (by_place(&rows.items[last], &rows.items[i]) == 0)
            rows.items[last].cycles += rows.items[i].cycles;
        else
            rows.items[++last] = rows.items[i];
    rows.count = last + 1;
    qsort(rows.items, rows.count, sizeof(Row), by_cycles);
    return rows;
}

static Rows total_rows(const Profile *profile, bool by_line) {
    Rows rows = {0};
    for (uint32_t address = 0; address < ADDRESSES; address++)
        if (profile->totals[address])
            add_row(profile, &rows, address, profile->totals[address], by_line);
    return ranked(rows);
}

static Rows worst_rows(const Profile *profile) {
    Rows rows = {0};
    for (uint32_t i = 0; i < profile->worst_samples.count; i++) {
        Sample sample = profile->worst_samples.items[i];
        add_row(profile, &rows, sample.address, sample.cycles, false);
    }
    return ranked(rows);
}

static uint64_t sum(Rows rows) {
    uint64_t cycles = 0;
    for (uint32_t i = 0; i < rows.count; i++)
        cycles += rows.items[i].cycles;
    return cycles;
}

static void print_rows(Text *text, Rows rows, uint32_t frames, uint32_t most, const char *heading) {
    double total = (double)sum(rows);
    text_printf(text, "%12s %10s %6s  %s\n", "cycles", frames ? "per frame" : "", "share", heading);
    for (uint32_t i = 0; i < rows.count && i < most; i++) {
        const Row *row = &rows.items[i];
        text_printf(text, "%12llu %10s %5.1f%%  ", (unsigned long long)row->cycles,
                    frames ? text_format(text->arena, "%.1f", (double)row->cycles / frames) : "",
                    100 * (double)row->cycles / total);
        if (row->line)
            text_printf(text, "%s:%u, in ", row->file, row->line);
        text_printf(text, "%s\n", row->routine);
    }
    if (rows.count > most)
        text_printf(text, "%32s%u more; --json lists all\n", "", rows.count - most);
    text_add(text, "\n");
}

const char *profile_text(const Profile *profile) {
    Text text = {.arena = profile->replay->arena};
    uint32_t frames = profile->frames.count;
    FrameCost worst = profile->frames.items[profile->worst];
    print_rows(&text, total_rows(profile, false), frames, SHOWN_ROUTINES, "routine");
    print_rows(&text, total_rows(profile, true), frames, SHOWN_LINES, "line");
    text_printf(&text,
                "The worst frame is %u: %u cycles, %.0f%% of a frame (main thread %u, NMI %u)\n",
                profile->worst + 1, frame_work(worst), 100.0 * frame_work(worst) / FRAME_CYCLES,
                worst.busy_cycles, worst.nmi_cycles);
    print_rows(&text, worst_rows(profile), 0, SHOWN_IN_WORST, "routine");
    return text_string(&text);
}

static json_t *rows_json(Rows rows) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < rows.count; i++) {
        const Row *row = &rows.items[i];
        json_array_append_new(list, json_pack("{ss ss* so* sI}", "routine", row->routine, "file",
                                              row->file, "line",
                                              row->line ? json_integer(row->line) : NULL, "cycles",
                                              (json_int_t)row->cycles));
    }
    return list;
}

json_t *profile_json(const Profile *profile) {
    FrameCost worst = profile->frames.items[profile->worst];
    return json_pack("{so so s{si si si si so}}", "routines", rows_json(total_rows(profile, false)),
                     "lines", rows_json(total_rows(profile, true)), "worst_frame", "frame",
                     profile->worst + 1, "cycles", frame_work(worst), "main_cycles",
                     worst.busy_cycles, "nmi_cycles", worst.nmi_cycles, "routines",
                     rows_json(worst_rows(profile)));
}

const char *profile_chart(const Profile *profile) {
    return chart_draw(profile->replay->arena, profile->frames.items, profile->frames.count,
                      replay_vblank_promise(profile->replay));
}
