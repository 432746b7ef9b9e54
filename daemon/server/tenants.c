// tenants.c: the set of tenants, and a token bucket for each.
#include "daemon/server/tenants.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_UNUSED = 10000, GUEST_STAY = 250 * MILLISECOND };

static int compare_ids(const void *a, const void *b) {
    uint64_t first = ((const Tenant *)a)->id, second = ((const Tenant *)b)->id;
    return (first > second) - (first < second);
}

Tenant *tenants_get(Tenants *tenants, TenantKind kind, const char *name) {
    Tenant wanted = {0};
    snprintf(wanted.name, sizeof wanted.name, "%s", name);
    // The local tenant is that of `nescd-client`, which may use the same cache file.
    if (kind != TENANT_LOCAL) {
        Digest digest = digest_of(string_bytes(name));
        memcpy(&wanted.id, &digest, sizeof wanted.id);
        wanted.id += kind;
    }
    Tenant **found = tfind(&wanted, &tenants->index, compare_ids);
    if (found && (*found)->references == 0)
        list_remove(&tenants->unused, &(*found)->link);
    if (!found) {
        Tenant *tenant = HEAP_NEW(Tenant);
        *tenant = wanted;
        found = allocated(tsearch(tenant, &tenants->index, compare_ids));
    }
    return tenant_retain(*found);
}

Tenant *tenant_retain(Tenant *tenant) {
    tenant->references++;
    return tenant;
}

void tenants_release(Tenants *tenants, Tenant *tenant) {
    if (!tenant || --tenant->references > 0)
        return;
    list_append(&tenants->unused, &tenant->link);
    if (tenants->unused.count > MAX_UNUSED) {
        Tenant *oldest = LINKED(Tenant, tenants->unused.first);
        list_remove(&tenants->unused, &oldest->link);
        tdelete(oldest, &tenants->index, compare_ids);
        free(oldest);
    }
}

void tenants_free(Tenants *tenants) {
    tdestroy(tenants->index, free);
}

void tenants_note_guest(Tenants *tenants, const Tenant *tenant, int64_t now) {
    if (tenants->guests[0].id != tenant->id)
        tenants->guests[1] = tenants->guests[0];
    tenants->guests[0] = (Guest){tenant->id, now + GUEST_STAY};
}

bool tenants_have_guest(const Tenants *tenants, const Tenant *tenant) {
    return tenants->guests[tenants->guests[0].id == tenant->id].until > clock_now();
}

unsigned tenant_spend(Tenant *tenant, double rate) {
    int64_t now = clock_now();
    double most = rate < 1 ? 1 : rate;
    tenant->allowance += rate * (double)(now - tenant->allowance_dated) / SECOND;
    if (tenant->allowance > most || !tenant->allowance_dated)
        tenant->allowance = most;
    tenant->allowance_dated = now;
    if (tenant->allowance < 1)
        return (unsigned)((1 - tenant->allowance) / rate) + 1;
    tenant->allowance--;
    return 0;
}
