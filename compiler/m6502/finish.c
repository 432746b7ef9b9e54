// finish.c: packs the homes that are really read into the routine's frames, and turns the ordered
// blocks into the linker's form.
#include "compiler/m6502/machine.h"
#include "compiler/m6502/opcodes.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Range hull;
    HomeId home;
} Tenant;

static bool is_store(const Instruction *instruction) {
    return instruction->mnemonic >= M_STA && instruction->mnemonic <= M_STY &&
           instruction->mode == MODE_DIRECT;
}

static int compare_tenants(const void *left, const void *right) {
    const Tenant *a = left, *b = right;
    return a->hull.from != b->hull.from ? (int)(a->hull.from - b->hull.from)
                                        : (int)(a->home - b->home);
}

static void note_reads(Machine *m, const Listing *listing) {
    const Function *f = m->f;
    for (uint32_t i = 0; i < listing->count; i++)
        if (listing->items[i].base == BASE_HOME && !is_store(&listing->items[i]))
            m->homes.items[listing->items[i].target].is_read = true;
    FOR_EACH_INSTRUCTION (value, f, 1) {
        const Inst *inst = ir_inst(f, value);
        if (inst->op == OP_PARAMETER && f->parameters.items[inst->number].place == IN_MEMORY)
            m->homes.items[m->values[value].home].is_read = true;
    }
}

// Homes share a place if their hulls are apart.
static void place_homes(Machine *m, uint32_t *sizes) {
    Tenant *tenants = arena_take(m->arena, sizeof *tenants * m->homes.count);
    uint32_t count = 0;
    for (HomeId id = m->f->cells.count; id < m->homes.count; id++) {
        const Home *home = &m->homes.items[id], *partner = &m->homes.items[home->partner];
        Range hull = home->hull;
        if (home->partner) {
            hull.from = partner->hull.from < hull.from ? partner->hull.from : hull.from;
            hull.to = partner->hull.to > hull.to ? partner->hull.to : hull.to;
        }
        if (home->partner ? !home->is_high : home->is_read)
            tenants[count++] = (Tenant){hull, id};
    }
    qsort(tenants, count, sizeof *tenants, compare_tenants);
    VECTOR(uint32_t) taken_until[OWN_OBJECTS] = {{0}};
    for (uint32_t i = 0; i < count; i++) {
        Home *home = &m->homes.items[tenants[i].home];
        uint32_t object = home->partner ? OBJECT_POINTERS : OBJECT_SCRATCH, place = 0;
        while (place < taken_until[object].count &&
               taken_until[object].items[place] >= tenants[i].hull.from)
            place++;
        if (place == taken_until[object].count)
            VECTOR_PUSH(m->arena, taken_until[object], 0);
        taken_until[object].items[place] = tenants[i].hull.to;
        home->object = object;
        home->offset = home->partner ? 2 * place : place;
        if (home->partner) {
            m->homes.items[home->partner].object = object;
            m->homes.items[home->partner].offset = home->offset + 1;
        }
    }
    sizes[OBJECT_SCRATCH] = taken_until[OBJECT_SCRATCH].count;
    sizes[OBJECT_POINTERS] = 2 * taken_until[OBJECT_POINTERS].count;
}

typedef struct {
    Machine *m;
    Listing out;
    uint32_t *labels; // the final number, plus 1, of each label that something names
    uint32_t label_count;
    Instruction twins[REGISTER_COUNT]; // a home that holds what the register does, if it has a base
} Writer;

static void put(Writer *w, Instruction instruction) {
    VECTOR_PUSH(w->m->arena, w->out, instruction);
}

static void put_like(Writer *w, Mnemonic mnemonic, const Instruction *model) {
    put(w, (Instruction){(uint8_t)mnemonic, .heat = model->heat, .origin = model->origin});
}

static void save_registers(Writer *w) {
    Instruction model = {.heat = HEAT_ONCE};
    if (w->m->changes)
        put_like(w, M_PHA, &model);
    for (Register reg = REGISTER_X; reg <= REGISTER_Y; reg++) {
        if (w->m->changes >> reg & 1) {
            put_like(w, reg == REGISTER_X ? M_TXA : M_TYA, &model);
            put_like(w, M_PHA, &model);
        }
    }
}

// Turns the last call into a jump. Returns whether nothing can get past that.
static bool make_tail_call(Writer *w) {
    uint32_t end = w->out.count;
    while (end && w->out.items[end - 1].mnemonic == M_LABEL)
        end--;
    if (!end || w->out.items[end - 1].mnemonic != M_JSR ||
        w->out.items[end - 1].flags & INSTRUCTION_WRITTEN)
        return false;
    w->out.items[end - 1].mnemonic = M_JMP;
    return end == w->out.count;
}

static void put_return(Writer *w, const Instruction *rts) {
    if (!w->m->is_interrupt) {
        if (!make_tail_call(w))
            put(w, *rts);
        return;
    }
    for (Register reg = REGISTER_Y; reg >= REGISTER_X; reg--) {
        if (w->m->changes >> reg & 1) {
            put_like(w, M_PLA, rts);
            put_like(w, reg == REGISTER_X ? M_TAX : M_TAY, rts);
        }
    }
    if (w->m->changes)
        put_like(w, M_PLA, rts);
    put_like(w, M_RTI, rts);
}

// What stands between a label and a branch back to it is taken to be a loop.
static void put_assembly(Writer *w, const Instruction *stand_in) {
    enum { LOOP_HEAT = 3 };
    const Instructions *code = &w->m->written[stand_in->target].code;
    uint32_t first = w->out.count, loop_start = UINT32_MAX;
    for (uint32_t i = 0; i < code->count; i++) {
        Instruction instruction = code->items[i];
        if (instruction.mnemonic == M_LABEL && instruction.offset && loop_start == UINT32_MAX)
            loop_start = i;
        unsigned heat = stand_in->heat + (loop_start <= i ? LOOP_HEAT : 0);
        instruction.heat = (heat < 31 ? heat : 31) & 31;
        instruction.flags |= INSTRUCTION_WRITTEN;
        put(w, instruction);
        if (loop_start <= i && instruction.base == BASE_LABEL &&
            instruction.target == w->out.items[first + loop_start].target)
            loop_start = UINT32_MAX;
    }
}

// Returns false if the instruction is not needed.
static bool resolve(Writer *w, Instruction *instruction) {
    if (instruction->mnemonic == M_LABEL || instruction->base == BASE_LABEL) {
        instruction->target = w->labels[instruction->target] - 1;
        return instruction->target != UINT32_MAX;
    }
    if (instruction->base != BASE_HOME)
        return true;
    const Home *home = &w->m->homes.items[instruction->target];
    instruction->base = BASE_OBJECT;
    instruction->target = home->object;
    instruction->offset = (int32_t)home->offset;
    return home->is_read || home->cell || home->partner;
}

static bool is_same_home(const Instruction *a, const Instruction *b) {
    return a->base == b->base && a->target == b->target && a->offset == b->offset;
}

// Follows which home each register equals, and says whether a store is to that one. Homes that
// share a place leave such stores, and so do several branches that each save one value.
static bool is_needless(Writer *w, const Instruction *instruction, bool names_home) {
    Mnemonic mnemonic = instruction->mnemonic;
    bool is_load = mnemonic >= M_LDA && mnemonic <= M_LDY && instruction->mode == MODE_DIRECT;
    Instruction *twin = !names_home             ? NULL
                        : is_store(instruction) ? &w->twins[mnemonic - M_STA]
                        : is_load               ? &w->twins[mnemonic - M_LDA]
                                                : NULL;
    if (twin && !is_load && is_same_home(twin, instruction))
        return true;
    bool is_stored = mnemonic_has(mnemonic, TRAIT_STORES) && instruction->mode != MODE_IMPLIED;
    unsigned lost = mnemonic == M_LABEL || mnemonic == M_JSR || mnemonic == M_NOP
                        ? ALL_REGISTERS
                        : mnemonic_writes(mnemonic, instruction->mode);
    for (Register reg = 0; (lost || is_stored) && reg < REGISTER_COUNT; reg++)
        if (lost >> reg & 1 || (is_stored && is_same_home(&w->twins[reg], instruction)))
            w->twins[reg].base = BASE_NONE;
    if (twin)
        *twin = *instruction;
    return false;
}

static void write_listing(Writer *w, const Listing *listing) {
    for (uint32_t i = 0; i < listing->count; i++) {
        const Instruction *instruction = &listing->items[i];
        bool is_named = instruction->base == BASE_LABEL ||
                        (instruction->mnemonic == M_LABEL && instruction->offset);
        if (is_named && !w->labels[instruction->target])
            w->labels[instruction->target] = ++w->label_count;
    }
    if (w->m->is_interrupt)
        save_registers(w);
    for (uint32_t i = 0; i < listing->count; i++) {
        Instruction instruction = listing->items[i];
        if (!resolve(w, &instruction) ||
            is_needless(w, &instruction, listing->items[i].base == BASE_HOME))
            continue;
        if (instruction.base == BASE_SKIP) {
            instruction.base = BASE_LABEL;
            instruction.target = w->label_count++;
        }
        if (instruction.mnemonic == M_NOP)
            put_assembly(w, &instruction);
        else if (instruction.mnemonic == M_RTS)
            put_return(w, &instruction);
        else
            put(w, instruction);
        if (i && listing->items[i - 1].base == BASE_SKIP) {
            put_like(w, M_LABEL, &instruction);
            memset(w->twins, 0, sizeof w->twins);
            w->out.items[w->out.count - 1].target = w->label_count - 1;
        }
    }
}

static ArgumentByte *locate_arguments(const Machine *m) {
    const Function *f = m->f;
    ArgumentByte *arguments = ARENA_ARRAY(m->arena, ArgumentByte, f->parameters.count);
    for (uint32_t i = 0; i < f->parameters.count; i++) {
        const ArgumentByte *parameter = &f->parameters.items[i];
        arguments[i].place = parameter->place;
        arguments[i].object = parameter->object ? parameter->object : NO_OBJECT;
        arguments[i].offset = parameter->offset;
    }
    FOR_EACH_INSTRUCTION (value, f, 1) {
        const Inst *inst = ir_inst(f, value);
        const Home *home = &m->homes.items[m->values[value].home];
        if (inst->op == OP_PARAMETER && arguments[inst->number].place == IN_MEMORY) {
            arguments[inst->number].object = home->object;
            arguments[inst->number].offset = home->offset;
        }
    }
    return arguments;
}

Bytes machine_finish(Machine *m) {
    Writer w = {m, .label_count = m->label_count};
    Listing listing = {0};
    Finished finished = {0};
    machine_order_blocks(m, &listing);
    note_reads(m, &listing);
    place_homes(m, finished.sizes);
    w.labels = ARENA_ARRAY(m->arena, uint32_t, m->label_count);
    write_listing(&w, &listing);
    finished.count = w.out.count;
    finished.label_count = w.label_count;
    finished.changes = m->changes;
    Text out = {.arena = m->arena};
    text_append(&out, &finished, sizeof finished);
    text_append(&out, locate_arguments(m), sizeof(ArgumentByte) * m->f->parameters.count);
    text_append(&out, w.out.items, sizeof(Instruction) * w.out.count);
    return (Bytes){(const uint8_t *)out.data, out.size};
}
