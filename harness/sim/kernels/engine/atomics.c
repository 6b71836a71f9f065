/* Atomics, asynchronous copies, and the barriers in shared memory that count them. A copy is done
 * as it is issued. */
#include "numbers.h"

static uint64_t combined(const instruction *in, uint64_t old, uint64_t b, uint64_t c,
                         bool is_global) {
    const data_type type = in->types[0];
    if (HAS(in, exch)) return b;
    if (HAS(in, cas)) return old == low_bits(b, bits_of(type)) ? c : old;
    if (HAS(in, inc)) return old >= (uint32_t)b ? 0 : old + 1;
    if (HAS(in, dec)) return !old || old > (uint32_t)b ? b : old - 1;
    if (HAS(in, add) && !is_floating(type)) return old + b;
    instruction plain = {.types = {type}};
    plain.op = HAS(in, add)   ? OP_ADD
               : HAS(in, min) ? OP_MIN
               : HAS(in, max) ? OP_MAX
               : HAS(in, and) ? OP_AND
               : HAS(in, or)  ? OP_OR
                              : OP_XOR;
    if (type == F32 && is_global) plain.modifiers[0] = (uint64_t)1 << MOD_ftz;
    uint64_t result = 0;
    (is_floating(type) ? evaluate_float
                       : evaluate_integer)(&plain, (const uint64_t[]){old, b, 0, 0}, &result);
    return result;
}

/* Other workers, and the host's own threads, may be at the same memory. */
static bool exchange(void *memory, unsigned bytes, uint64_t *expected, uint64_t wanted) {
#define EXCHANGE(type)                                                                             \
    type old = (type) * expected;                                                                  \
    const bool is_done = __atomic_compare_exchange_n((type *)memory, &old, (type)wanted, false,    \
                                                     __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);          \
    *expected = old;                                                                               \
    return is_done
    if (bytes == 2) {
        EXCHANGE(uint16_t);
    }
    if (bytes == 4) {
        EXCHANGE(uint32_t);
    }
    EXCHANGE(uint64_t);
#undef EXCHANGE
}

static uint64_t update(const instruction *in, void *memory, uint64_t b, uint64_t c, bool is_global,
                       bool *has_changed) {
    const unsigned bytes = bytes_of(in->types[0]);
    uint64_t old = bytes == 2   ? __atomic_load_n((uint16_t *)memory, __ATOMIC_RELAXED)
                   : bytes == 4 ? __atomic_load_n((uint32_t *)memory, __ATOMIC_RELAXED)
                                : __atomic_load_n((uint64_t *)memory, __ATOMIC_RELAXED);
    for (;;) {
        const uint64_t wanted = low_bits(combined(in, old, b, c, is_global), 8 * bytes);
        if (wanted == old) return old;
        if (!is_global) memcpy(memory, &wanted, bytes);
        if (is_global && !exchange(memory, bytes, &old, wanted)) continue;
        *has_changed = true;
        return old;
    }
}

/* It is cas or exch, so blocks run one at a time. */
static void update_128_bits(warp *on, const instruction *in, unsigned lane, unsigned char *memory) {
    uint64_t old[2];
    const uint64_t b[] = {input(on, in, 2, 0, lane), input(on, in, 2, 1, lane)};
    const uint64_t c[] = {input(on, in, 3, 0, lane), input(on, in, 3, 1, lane)};
    memcpy(old, memory, sizeof old);
    if (HAS(in, exch) || !memcmp(old, b, sizeof old))
        memcpy(memory, HAS(in, exch) ? b : c, sizeof old);
    on->has_written |= memcmp(old, memory, sizeof old) != 0;
    for (unsigned i = 0; i < 2; i++) output(on, in, i, lane, old[i]);
}

/* Counting in shared memory, as histograms do. Returns the lanes that are still to go. */
static uint32_t count_on_chip(warp *on, const instruction *in, uint32_t lanes) {
    const grid *all = on->worker->grid;
    const unsigned at = in->op == OP_ATOM;
    const slot addresses = in->operands[in->group_starts[at]],
               added = in->operands[in->group_starts[at + 1]];
    for (; lanes; lanes &= lanes - 1) {
        const unsigned lane = (unsigned)__builtin_ctz(lanes);
        const uint32_t offset = (uint32_t)(get(on, addresses, lane) + (uint64_t)in->offset),
                       amount = (uint32_t)get(on, added, lane);
        if (offset % 4 || offset < all->shared_start || offset > all->shared_end - 4) break;
        uint32_t *counter = (uint32_t *)(on->block->shared + offset);
        if (at) set(on, in->d, lane, *counter);
        *counter += amount;
        on->has_written |= amount != 0;
    }
    return lanes;
}

void run_atomic(warp *on, const instruction *in, uint32_t lanes) {
    const unsigned at = in->op == OP_ATOM, bytes = bytes_of(in->types[0]);
    const unsigned count = bytes == 16 ? 1 : group_size(in, !at);
    if (bytes < 2) stop_for_lack(on, "atomics of one byte");
    charge_lanes(on, lanes, 1);
    if (in->space == SPACE_SHARED && HAS(in, add) && bytes == 4 && count == 1 &&
        !is_floating(in->types[0]))
        lanes = count_on_chip(on, in, lanes);
    EACH_LANE(lane, lanes) {
        const uint64_t address = address_in(on, in, at, lane);
        const bool is_global = in->space <= SPACE_GLOBAL && address >> 32 != SHARED_WINDOW >> 32;
        unsigned char *memory =
            locate(on, in, lane, in->space, address, count * bytes, ACCESS_ATOMIC);
        if (bytes == 16) update_128_bits(on, in, lane, memory);
        for (unsigned i = 0; bytes < 16 && i < count; i++)
            output(on, in, i, lane,
                   update(in, memory + (size_t)i * bytes, input(on, in, at + 1, i, lane),
                          input(on, in, at + 2, i, lane), is_global, &on->has_written));
    }
    on->worker->has_lasting_effects |= on->has_written;
    charge_lanes(on, lanes, 4);
}

typedef union mbarrier {
    struct {
        int64_t bytes : 22, pending : 21; /* that this phase still waits for */
        uint64_t expected : 20, phase : 1;
    };
    uint64_t bits;
} mbarrier;

static mbarrier *mbarrier_at(warp *on, const instruction *in, unsigned lane, space within,
                             uint64_t address) {
    return (mbarrier *)locate(on, in, lane, within, address, sizeof(mbarrier), ACCESS_ATOMIC);
}

static void count_down(warp *on, mbarrier *counted, int64_t arrivals, int64_t bytes) {
    counted->pending -= arrivals;
    counted->bytes -= bytes;
    on->has_written = true;
    if (counted->pending || counted->bytes) return;
    counted->pending = (int64_t)counted->expected;
    counted->phase ^= 1;
}

static uint64_t use_mbarrier(warp *on, const instruction *in, unsigned lane) {
    const unsigned at = in->has_result;
    if (HAS(in, pending_count))
        return (uint64_t)(mbarrier){.bits = input(on, in, 1, 0, lane)}.pending;
    mbarrier *used = mbarrier_at(on, in, lane, in->space, address_in(on, in, at, lane));
    const uint64_t given = in->group_count > at + 1 ? input(on, in, at + 1, 0, lane) : 1,
                   before = used->bits;
    const int64_t count = (uint32_t)given;
    const bool arrives = HAS(in, arrive) || HAS(in, arrive_drop);
    if (HAS(in, test_wait) || HAS(in, try_wait))
        return truth(used->phase !=
                     (HAS(in, parity) ? given & 1 : (mbarrier){.bits = given}.phase));
    if (HAS(in, init)) *used = (mbarrier){{0, count, (uint64_t)count, 0}};
    if (HAS(in, arrive_drop)) used->expected -= HAS(in, expect_tx) ? 1 : (uint64_t)count;
    if (HAS(in, expect_tx))
        count_down(on, used, arrives, -count);
    else if (arrives || HAS(in, complete_tx))
        count_down(on, used, arrives ? count : 0, arrives ? 0 : count);
    return before;
}

void run_mbarrier(warp *on, const instruction *in, uint32_t lanes) {
    EACH_LANE(lane, lanes) output(on, in, 0, lane, use_mbarrier(on, in, lane));
    charge_lanes(on, lanes, 3);
}

static uint32_t copy_range(warp *on, const instruction *in, unsigned lane) {
    const bool is_inwards = in->space == SPACE_SHARED;
    const uint64_t to = address_in(on, in, 0, lane), from = input(on, in, 1, 0, lane);
    const uint32_t bytes = (uint32_t)input(on, in, 2, 0, lane);
    if (!HAS(in, global) || bytes > VL_MIB) stop_for_lack(on, "this kind of bulk copy");
    for (uint32_t done = 0; done < bytes; done += 16) {
        const unsigned char *source = locate(on, in, lane, is_inwards ? SPACE_GLOBAL : SPACE_SHARED,
                                             from + done, 16, ACCESS_READ);
        memmove(locate(on, in, lane, in->space, to + done, 16, ACCESS_WRITE), source, 16);
    }
    charge(on, bytes / 4);
    return bytes;
}

static void copy_in_bulk(warp *on, const instruction *in, unsigned lane) {
    const uint32_t bytes = HAS(in, tensor) ? copy_tensor(on, in, lane) : copy_range(on, in, lane);
    const uint64_t counter = input(on, in, HAS(in, tensor) ? 2 : 3, 0, lane);
    if (in->space == SPACE_SHARED)
        count_down(on, mbarrier_at(on, in, lane, SPACE_SHARED, counter), 0, bytes);
}

/* The fourth operand is how much to read, or a predicate that says to read nothing. */
static void copy_and_pad(warp *on, const instruction *in, unsigned lane) {
    const uint32_t bytes = (uint32_t)input(on, in, 2, 0, lane);
    const uint64_t from = input(on, in, 1, 0, lane);
    uint32_t wanted = in->group_count > 3 ? (uint32_t)input(on, in, 3, 0, lane) : bytes;
    if (bytes != 4 && bytes != 8 && bytes != 16) stop_for_lack(on, "copies of this size");
    if (in->variant) wanted = wanted ? 0 : bytes;
    unsigned char *to =
        memset(locate(on, in, lane, SPACE_SHARED, address_in(on, in, 0, lane), bytes, ACCESS_WRITE),
               0, bytes);
    if (wanted >= bytes)
        memmove(to, locate(on, in, lane, SPACE_GLOBAL, from, bytes, ACCESS_READ), bytes);
    for (uint32_t i = 0; wanted < bytes && i < wanted; i++)
        to[i] = *locate(on, in, lane, SPACE_GLOBAL, from + i, 1, ACCESS_READ);
}

void run_copy(warp *on, const instruction *in, uint32_t lanes) {
    EACH_LANE(lane, lanes) {
        if (HAS(in, bulk))
            copy_in_bulk(on, in, lane);
        else if (!HAS(in, mbarrier))
            copy_and_pad(on, in, lane);
        else if (HAS(in, noinc))
            count_down(on, mbarrier_at(on, in, lane, in->space, address_in(on, in, 0, lane)), 1, 0);
    }
    on->has_written = true;
    charge_lanes(on, lanes, 4);
}
