// shuffle.c: moves several values into homes and registers as if all at once. A value whose last
// copy is about to be overwritten goes to a spare byte first.
#include "compiler/m6502/select/select.h"

typedef struct {
    Value value;
    HomeId to;   // 0 for a register
    HomeId from; // where memory has the value; 0 if it does not
    bool is_done;
} Task;

typedef struct {
    Selector *s;
    Task *tasks; // the first three fill the registers
    uint32_t count, spares_used;
} Shuffle;

static void save_in_spare(Shuffle *h, Register reg) {
    Selector *s = h->s;
    Machine *m = s->m;
    if (h->spares_used == m->spares.count) {
        VECTOR_PUSH(m->arena, m->spares, m->homes.count);
        VECTOR_PUSH(m->arena, m->homes, (Home){.hull = {0, UINT32_MAX}});
    }
    HomeId spare = m->spares.items[h->spares_used++];
    emit_store(s, reg, home_operand(spare));
    for (uint32_t i = 0; i < h->count; i++)
        if (holds(s, reg, h->tasks[i].value))
            h->tasks[i].from = spare;
}

// Whether overwriting `reg` would lose a value that is still to go somewhere.
static bool is_precious(const Shuffle *h, Register reg) {
    for (uint32_t i = 0; i < h->count; i++) {
        const Task *task = &h->tasks[i];
        if (!task->is_done && !task->from && !is_immediate(h->s, task->value) &&
            holders(h->s, task->value) == 1U << reg)
            return true;
    }
    return false;
}

static void load(Shuffle *h, Register reg, const Task *task) {
    Selector *s = h->s;
    if (is_precious(h, reg))
        save_in_spare(h, reg);
    unsigned ready = holders(s, task->value);
    unsigned direct = ready & (reg == REGISTER_A ? ANY_INDEX : 1 << REGISTER_A);
    if (direct) {
        emit_transfer(s, (Register)__builtin_ctz(direct), reg);
    } else if (is_immediate(s, task->value)) {
        emit_load(s, reg, ir_root(s->f, task->value), immediate_of(s, task->value));
    } else {
        if (!task->from)
            save_in_spare(h, (Register)__builtin_ctz(ready));
        emit_load(s, reg, task->value, home_operand(task->from));
    }
}

// Whether `reg` has the only copy in a register of what is still to be read from `home`.
static bool frees(const Shuffle *h, Register reg, HomeId home) {
    for (const Task *task = h->tasks; home && task < h->tasks + h->count; task++)
        if (!task->is_done && task->from == home && holders(h->s, task->value) == 1U << reg)
            return true;
    return false;
}

// A register through which a value can go to `home`, without blocking that home again.
static Register scratch_register(const Shuffle *h, HomeId home) {
    Register best = REGISTER_A;
    int least = INT32_MAX;
    for (Register reg = 0; reg < REGISTER_COUNT; reg++) {
        Value wanted = h->tasks[reg].value;
        int harm = 2 * is_precious(h, reg) + (wanted && holds(h->s, reg, wanted));
        if (harm < least && !frees(h, reg, home)) {
            least = harm;
            best = reg;
        }
    }
    return best;
}

// A task that still has to read `home`, and has no register to read instead.
static Task *reader_of(const Shuffle *h, HomeId home, const Task *writer) {
    for (uint32_t i = 0; i < h->count; i++) {
        Task *task = &h->tasks[i];
        if (task != writer && !task->is_done && task->from == home && !holders(h->s, task->value))
            return task;
    }
    return NULL;
}

static void store(Shuffle *h, Task *task) {
    Selector *s = h->s;
    emit_store(s, (Register)__builtin_ctz(holders(s, task->value)), home_operand(task->to));
    task->is_done = true;
    if (task->to == home_of(s, task->value))
        s->state.dirty &= (uint8_t)~dirty_holders(&s->state, task->value);
    for (uint32_t i = 0; i < h->count; i++) {
        Task *other = &h->tasks[i];
        if (other->from == task->to)
            other->from = 0;
        if (!other->from && other->value == task->value)
            other->from = task->to;
    }
}

// Does one step. False once all the homes are filled.
static bool fill_home(Shuffle *h) {
    Task *waiting = NULL, *blocked = NULL;
    for (Task *task = h->tasks + REGISTER_COUNT; task < h->tasks + h->count; task++) {
        if (task->is_done)
            continue;
        Task *reader = reader_of(h, task->to, task);
        if (!reader && holders(h->s, task->value)) {
            store(h, task);
            return true;
        }
        waiting = waiting || reader ? waiting : task;
        blocked = reader ? reader : blocked;
    }
    if (waiting) {
        load(h, scratch_register(h, waiting->to), waiting);
    } else if (blocked) {
        bool is_for_register = !blocked->to;
        load(h, is_for_register ? (Register)(blocked - h->tasks) : scratch_register(h, 0), blocked);
    }
    return waiting || blocked;
}

static void fill_registers(Shuffle *h) {
    static const Register order[] = {REGISTER_X, REGISTER_Y, REGISTER_A};
    // First those that can be overwritten without saving anything.
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < COUNT_OF(order); i++) {
            Task *task = &h->tasks[order[i]];
            if (task->is_done || holds(h->s, order[i], task->value))
                continue;
            if (round == 2 || !is_precious(h, order[i]))
                load(h, order[i], task);
        }
    }
}

static Task new_task(const Selector *s, Value value, HomeId to) {
    bool is_in_home = value && !is_immediate(s, value) && !dirty_holders(&s->state, value);
    return (Task){value, to, is_in_home ? home_of(s, value) : 0, !value};
}

static bool is_in_place(const Selector *s, const Value *wanted) {
    for (Register reg = 0; reg < REGISTER_COUNT; reg++)
        if (wanted[reg] && !holds(s, reg, wanted[reg]))
            return false;
    return true;
}

void shuffle(Selector *s, const Move *moves, uint32_t count, const Value *wanted) {
    if (!count && is_in_place(s, wanted))
        return;
    Task few[REGISTER_COUNT + 8];
    Shuffle h = {s, few, REGISTER_COUNT + count, 0};
    if (h.count > COUNT_OF(few))
        h.tasks = arena_take(s->m->arena, sizeof *few * h.count);
    for (Register reg = 0; reg < REGISTER_COUNT; reg++)
        h.tasks[reg] = new_task(s, wanted[reg], 0);
    for (uint32_t i = 0; i < count; i++)
        h.tasks[REGISTER_COUNT + i] = new_task(s, moves[i].value, moves[i].home);
    while (fill_home(&h)) {
    }
    fill_registers(&h);
}
