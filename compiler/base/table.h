// table.h: a hash table from a number and some bytes to a number. A zeroed one is empty.
#pragma once
#include "compiler/base/text.h"

#include <stdbool.h>

typedef struct TableEntry TableEntry;

typedef struct {
    TableEntry *entries;
    uint32_t count, capacity;
    bool ignores_case;
} Table;

// 0 if the key is absent.
uint32_t table_get(const Table *table, uint32_t scope, Bytes key);
// The key must be absent, and its bytes must outlive the table. `value` is not 0.
void table_put(Arena *arena, Table *table, uint32_t scope, Bytes key, uint32_t value);
