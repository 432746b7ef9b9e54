// table.c: open addressing with linear probing, at most half full.
#include "compiler/base/table.h"

struct TableEntry {
    const uint8_t *key;
    uint32_t size, scope, hash, value;
};

// Eight bytes of a key, or what is left of it. Capitals become small letters if case is ignored.
static inline uint64_t piece_at(const Table *table, const uint8_t *key, size_t at, size_t size) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t piece = 0;
    if (size >= sizeof piece) // the last piece may overlap the one before
        memcpy(&piece, key + (at + sizeof piece < size ? at : size - sizeof piece), sizeof piece);
    else
        for (size_t i = 0; i < size; i++)
            piece = piece << 8 | key[i];
    if (!table->ignores_case)
        return piece;
    // In each byte, the top bit of these says whether it is from `A` on, and whether it is past
    // `Z`.
    uint64_t ascii = piece & ones * 0x7F;
    uint64_t from_a = ascii + ones * (0x80 - 'A'), past_z = ascii + ones * (0x7F - 'Z');
    return piece | (from_a & ~past_z & ~piece & ones * 0x80) >> 2;
}

static TableEntry make_entry(const Table *table, uint32_t scope, Bytes key) {
    const uint64_t mixer = 0x9E3779B97F4A7C15;
    uint64_t hash = ((uint64_t)key.size << 32 | scope) * mixer;
    for (size_t at = 0; at < key.size; at += sizeof hash)
        hash = (hash ^ hash >> 32 ^ piece_at(table, key.data, at, key.size)) * mixer;
    hash = (hash ^ hash >> 32) * mixer;
    return (TableEntry){key.data, (uint32_t)key.size, scope, (uint32_t)(hash >> 32), 0};
}

static bool same_key(const Table *table, const TableEntry *a, const TableEntry *b) {
    if (a->hash != b->hash || a->scope != b->scope || a->size != b->size)
        return false;
    for (size_t at = 0; at < a->size; at += sizeof(uint64_t))
        if (piece_at(table, a->key, at, a->size) != piece_at(table, b->key, at, a->size))
            return false;
    return true;
}

static TableEntry *find(const Table *table, const TableEntry *wanted) {
    for (uint32_t probe = wanted->hash;; probe++) {
        TableEntry *entry = &table->entries[probe & (table->capacity - 1)];
        if (!entry->value || same_key(table, entry, wanted))
            return entry;
    }
}

uint32_t table_get(const Table *table, uint32_t scope, Bytes key) {
    TableEntry wanted = make_entry(table, scope, key);
    return table->count ? find(table, &wanted)->value : 0;
}

static void grow(Arena *arena, Table *table) {
    Table old = *table;
    table->capacity = old.capacity ? old.capacity * 4 : 8;
    table->entries = ARENA_ARRAY(arena, TableEntry, table->capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *find(table, &old.entries[i]) = old.entries[i];
}

void table_put(Arena *arena, Table *table, uint32_t scope, Bytes key, uint32_t value) {
    if (table->count >= table->capacity / 2)
        grow(arena, table);
    TableEntry entry = make_entry(table, scope, key);
    entry.value = value;
    *find(table, &entry) = entry;
    table->count++;
}
