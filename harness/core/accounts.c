#include "accounts.h"

#include "base/util.h"
#include "process.h"
#include "trends.h"

#include <errno.h>
#include <stdlib.h>

typedef struct known_account {
    vl_interned entry;
    vl_account *record;
} known_account;

static vl_intern_set accounts; /* keys include the process's number, for a forked child's sake */
/* By device, after the host's. */
static vl_balance *_Atomic balances[VL_MAX_DEVICES + 1];
static _Atomic uint64_t reserved[VL_MAX_DEVICES + 1];
/* Sums over the roles, which every allocation compares. */
static struct totals {
    uint64_t now, peak, latest_span;
} totals[VL_MAX_DEVICES + 1];

void vl_accounts_forget_all(void) {
    for (size_t i = 0; i < VL_COUNT(balances); i++) {
        balances[i] = NULL;
        reserved[i] = 0;
        totals[i] = (struct totals){0};
    }
}

void vl_accounts_note_charge(int device, uint64_t bytes) {
    atomic_store_explicit(&reserved[device + 1], bytes, memory_order_relaxed);
    vl_balance *balance = balances[device + 1];
    if (balance && bytes > balance->most_reserved) balance->most_reserved = bytes;
}

VL_COLD static vl_balance *open_balance(int device) {
    static vl_balance fresh; /* too large for a small thread's stack */
    const vl_device *card = device < 0 ? NULL : vl_self.devices[device];
    fresh.device = device;
    fresh.card = card ? (int32_t)(card - vl_the_session->devices) : device;
    fresh.most_reserved = reserved[device + 1];
    return balances[device + 1] =
               vl_capture_append(&vl_self.writer, VL_RECORD_BALANCE, &fresh, sizeof fresh);
}

static vl_balance *balance_of(int device) {
    if (device >= VL_MAX_DEVICES) return NULL;
    vl_balance *known = balances[device + 1];
    return known ? known : open_balance(device);
}

static vl_account *open_account(uint64_t key, const vl_account *first) {
    known_account *known = malloc(sizeof *known);
    if (!known) {
        vl_session_fail(vl_the_session, ENOMEM);
        return NULL;
    }
    known->record = vl_capture_append(&vl_self.writer, VL_RECORD_ACCOUNT, first, sizeof *first);
    vl_intern_add(&accounts, &known->entry, key);
    return known->record;
}

VL_NOINLINE static vl_account *find_account(const vl_resource *resource) {
    const vl_account first = {.origin = resource->origin ? resource->origin->tally->number : 0,
                              .module = resource->label.module,
                              .device = resource->device,
                              .role = resource->label.role};
    const uint64_t key = vl_hash_step(vl_mix((uint64_t)first.origin << 32 | first.module),
                                      (uint64_t)vl_self.writer.process << 32 | first.role << 16 |
                                          (uint16_t)first.device);
    const known_account *known = vl_intern_find(&accounts, key);
    vl_account *account = known ? known->record : open_account(key, &first);
    if (resource->origin) resource->origin->last_account = account;
    return account;
}

/* Its figures at the peak are saved first, since the caller is about to change it. */
static vl_account *account_of(const vl_resource *resource, const vl_balance *balance) {
    vl_account *account = resource->origin ? resource->origin->last_account : NULL;
    if (!account || account->module != resource->label.module ||
        account->role != resource->label.role || account->device != resource->device)
        account = find_account(resource);
    if (account && account->peaks != balance->peaks) {
        account->count_at_peak = account->count;
        account->bytes_at_peak = account->bytes;
        account->peaks = balance->peaks;
    }
    return account;
}

static uint64_t total_of(const vl_moment *moment) {
    uint64_t total = 0;
    for (size_t role = 0; role < VL_ROLE_COUNT; role++) total += moment->bytes[role];
    return total;
}

VL_COLD static void halve_timeline(vl_balance *balance) {
    vl_moment *spans = balance->timeline;
    for (size_t i = 0; i < VL_TIMELINE_SPANS; i += 2)
        spans[i / 2] = spans[i + (total_of(&spans[i + 1]) > total_of(&spans[i]))];
    for (size_t i = VL_TIMELINE_SPANS / 2; i < VL_TIMELINE_SPANS; i++) spans[i] = (vl_moment){0};
    balance->span_shift++;
}

static const vl_moment *stamp(vl_balance *balance) {
    balance->now.serial = vl_self.serial;
    balance->now.reserved = reserved[balance->device + 1];
    return &balance->now;
}

static void note_rise(vl_balance *balance, struct totals *total) {
    stamp(balance);
    if (total->now > total->peak) {
        total->peak = total->now;
        balance->peak = balance->now;
        balance->peaks++;
    }
    if (balance->allocations >> balance->span_shift == VL_TIMELINE_SPANS) halve_timeline(balance);
    const uint64_t place = balance->allocations++, span = place >> balance->span_shift;
    if (place != span << balance->span_shift && total->now < total->latest_span) return;
    total->latest_span = total->now;
    balance->timeline[span] = balance->now;
}

void vl_accounts_count(const vl_resource *resource, int direction) {
    const bool is_context = resource->kind == VL_KIND_CONTEXT;
    if (resource->kind < VL_KIND_COUNT && !vl_kind_is_memory(resource->kind) && !is_context) return;
    vl_balance *balance = balance_of(resource->device);
    if (balance && is_context) balance->context_bytes = resource->bytes;
    if (is_context) return;
    const vl_origin *origin = resource->origin;
    vl_account *account =
        balance && !(origin && origin->tally->for_cache) ? account_of(resource, balance) : NULL;
    if (!account) return;
    struct totals *total = &totals[resource->device + 1];
    if (vl_the_session->follows_growth) vl_trends_count(resource, direction, total->now);
    total->now += (uint64_t)direction * resource->bytes;
    account->count += (uint32_t)direction;
    account->bytes += (uint64_t)direction * resource->bytes;
    balance->now.bytes[account->role] += (uint64_t)direction * resource->bytes;
    if (direction < 0) return;
    account->last_serial = resource->serial;
    account->origin_most = vl_max(account->origin_most, origin ? origin->tally->held_bytes : 0);
    note_rise(balance, total);
}

/* Returns whether the tensor was live at that moment. */
static bool move_at(vl_moment *moment, const vl_resource *tensor, unsigned from) {
    if (moment->serial < tensor->serial) return false;
    moment->bytes[from] -= tensor->bytes;
    moment->bytes[tensor->label.role] += tensor->bytes;
    return true;
}

static void add_to(vl_account *account, uint64_t bytes, int direction, bool at_peak) {
    if (!account) return;
    account->count += (uint32_t)direction;
    account->bytes += (uint64_t)direction * bytes;
    if (!at_peak) return;
    account->count_at_peak += (uint64_t)direction;
    account->bytes_at_peak += (uint64_t)direction * bytes;
}

void vl_accounts_relabel(vl_resource *tensor, vl_memory_role role, uint32_t module) {
    const unsigned from = tensor->label.role;
    if (from == role && tensor->label.module == module) return;
    vl_balance *balance = balance_of(tensor->device);
    if (!balance || !balance->allocations) return;
    const bool at_peak = balance->peak.serial >= tensor->serial;
    add_to(account_of(tensor, balance), tensor->bytes, -1, at_peak);
    tensor->label.role = (uint8_t)role;
    tensor->label.module = module;
    add_to(account_of(tensor, balance), tensor->bytes, 1, at_peak);

    stamp(balance);
    move_at(&balance->now, tensor, from);
    move_at(&balance->peak, tensor, from);
    move_at(&balance->refusal, tensor, from);
    for (size_t span = ((balance->allocations - 1) >> balance->span_shift) + 1; span > 0; span--) {
        if (!move_at(&balance->timeline[span - 1], tensor, from)) break;
    }
    if (vl_the_session->follows_growth && vl_is_model_state(role) && !vl_is_model_state(from))
        vl_trends_note_model_state(tensor);
}

void vl_accounts_note_refusal(const vl_event *refusal, vl_shortfall shortfall) {
    vl_balance *balance = balance_of(refusal->device);
    if (!balance) return;
    balance->refusal = *stamp(balance);
    balance->shortfall = shortfall;
    const vl_resource request = {.origin = refusal->origin, .device = refusal->device};
    vl_account *account = account_of(&request, balance);
    if (account) account->last_serial = ++vl_self.serial;
}
