// table.c: open addressing with linear probing, at most half full.
#include "compiler/base/table.h"

struct TableEntry {
    const uint8_t *key;
    uint32_t size, scope, hash, value;
};

static uint8_t fold(const Table *table, uint8_t byte) {
    return table->ignores_case && byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

static TableEntry make_entry(const Table *table, uint32_t scope, Bytes key) {
    uint32_t hash = (2166136261U ^ scope) * 16777619U;
    for (size_t i = 0; i < key.size; i++)
        hash = (hash ^ fold(table, key.data[i])) * 16777619U;
    return (TableEntry){key.data, (uint32_t)key.size, scope, hash ^ hash >> 15, 0};
}

static bool same_key(const Table *table, const TableEntry *a, const TableEntry *b) {
    if (a->hash != b->hash || a->scope != b->scope || a->size != b->size)
        return false;
    for (uint32_t i = 0; i < a->size; i++)
        if (fold(table, a->key[i]) != fold(table, b->key[i]))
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
