// tenants.h: who is calling. A tenant is a token's name, or without tokens a client's address.
#pragma once
#include "cache/support.h"
#include "daemon/methods.h"

enum { MAX_TENANT_NAME = 64 };

typedef enum { TENANT_LOCAL, TENANT_NAMED, TENANT_ADDRESS } TenantKind;

// One tenant's place in a queue in which tenants go round.
typedef struct {
    Link link;
    List items;
} Lane;

typedef struct Tenant {
    Link link;   // among the unused tenants, or else the pool's waiting ones
    uint64_t id; // its part of cache keys: the same in every process
    char name[MAX_TENANT_NAME + 1];
    size_t references;
    Activity activity;
    size_t held;                     // bytes of its requests and replies
    List jobs;                       // that wait for a worker
    uint64_t last_turn;              // at the workers
    uint64_t puts;                   // of entries, by its workers
    Lane small_bodies, large_bodies; // that wait at the intake
    uint64_t last_read;              // the loop's turn in which a body was last read at once
    double allowance;                // requests that it may make at once
    int64_t allowance_dated;         // 0 until its first
} Tenant;

// A tenant who has lately sent a request with no other open, and so waits for each answer.
typedef struct {
    uint64_t id;
    int64_t until;
} Guest;

// A zeroed one is empty.
typedef struct {
    Guest guests[2]; // the latest, and the latest other one
    void *index;
    List unused; // kept for their figures, until there are too many
} Tenants;

// Returns a new reference.
Tenant *tenants_get(Tenants *tenants, TenantKind kind, const char *name);
Tenant *tenant_retain(Tenant *tenant);
void tenants_release(Tenants *tenants, Tenant *tenant); // NULL is allowed
void tenants_free(Tenants *tenants);

void tenants_note_guest(Tenants *tenants, const Tenant *tenant, int64_t now);
// Whether there is a guest besides `tenant`, who should then leave it some room.
bool tenants_have_guest(const Tenants *tenants, const Tenant *tenant);

// Takes one request from its allowance, or returns the whole seconds until it could.
unsigned tenant_spend(Tenant *tenant, double rate);
