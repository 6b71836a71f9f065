/* Seeded traffic, and the states that several cases start from. */
#include "pending_reads.h"

#include <string.h>

enum { CHURN_LIVE_BLOCKS = 96, CHURN_STREAMS = 4 };

uint64_t random_below(uint64_t bound) {
    static uint64_t state;
    the_outcome->is_seeded = true;
    if (!state) state = vl_mix(vl_shim_session()->seed) + 1;
    return vl_random(&state) % bound;
}

uint64_t random_size(unsigned bits) { return 1 + random_below((uint64_t)2 << random_below(bits)); }

void churn(unsigned steps, unsigned size_bits, void (*on_take)(block *)) {
    for (unsigned i = 1; i <= steps; i++) {
        /* The live set swells and shrinks, so that blocks are split, merged and reused. */
        unsigned take_percent = i / 150 % 2 ? 35 : 65;
        if (!bench.live_count ||
            (bench.live_count < CHURN_LIVE_BLOCKS && random_below(100) < take_percent)) {
            block *taken = take(random_size(size_bits));
            if (on_take) on_take(taken);
        } else {
            block *chosen = bench.live[random_below(bench.live_count)];
            expect_intact(chosen);
            give(chosen);
        }
        if (i % 211 == 0) release();
    }
}

void churn_for_long(void) {
    if (is_simulated()) churn(10000, 14, NULL);
}

void run_out_of_memory(void) {
    size_t live_before = bench.live_count;
    leave_room(0);
    for (uint64_t bytes = 8 * VL_MIB; try_take(bytes);) bytes *= 2;
    set_card_bytes(CARD_BYTES);
    while (bench.live_count > live_before) try_give(bench.live[bench.live_count - 1]);
}

void keep_one_block_per_chunk(void) {
    for (size_t i = bench.live_count; i-- > 0;) {
        uint64_t chunk = holder_of(bench.live[i]->address)->key;
        size_t earlier = 0;
        while (earlier < i && holder_of(bench.live[earlier]->address)->key != chunk) earlier++;
        /* The survivor is sometimes a chunk's first block and sometimes not. */
        if (earlier < i) {
            bool keep_earlier = chunk / VL_PAGE_BYTES % 2;
            give(bench.live[keep_earlier ? i : earlier]);
        }
    }
}

uint64_t leave_ample_room(void) {
    uint64_t room = 256 * VL_MIB; /* a power of two, for a subject that rounds up to one */
    while (room < 8 * (uint64_t)subject.ops.growth_step && room < CARD_BYTES) room *= 2;
    if (tested_kind == VL_MEMORY_PINNED) room = vl_min(room, VL_GIB);
    start_cuda();
    synchronize();
    const holdings held = holdings_now();
    leave_room(vl_subtract(room, tested_kind == VL_MEMORY_PINNED ? held.memory[0] : held.charged));
    return room;
}

void expect_room_for_large_block(void *stream, uint64_t room, const char *state) {
    const uint64_t bytes = room / 10 * 7;
    block *large = try_take_on(stream, bytes);
    if (large) {
        give(large);
        return;
    }
    const char *refusal = strdupa(status_text(&bench.last));
    const uint64_t held = holdings_now().memory[0];
    EXPECT(held <= room - bytes,
           "%s was refused (%s) with room for %s, while the subject held %s of freed memory; %s",
           step_text(&bench.last), refusal, size_text(room), size_text(held), state);
    synchronize();
    EXPECT(!try_take_on(stream, bytes),
           "%s was refused (%s) and then granted, with nothing freed in between; try again after "
           "giving memory back",
           step_text(&bench.last), refusal);
    UNSUPPORTED("the subject cannot fit %s in %s, even with its cache empty; declare its growth",
                size_text(bytes), size_text(room));
}

void expect_release_of_all(const char *state) {
    release();
    synchronize();
    const holdings held = holdings_now();
    const uint64_t bytes = vl_max(held.memory[0] + held.memory[1], held.charged);
    EXPECT(!bytes, "with every block freed, release kept %s; %s", size_text(bytes), state);
}

void free_vast_behind_gate(bool with_records) {
    const uint64_t bytes = 320 * VL_MIB;
    if (tested_kind != VL_MEMORY_DEVICE) return;
    release();
    block *taken = try_take_and_write(own_stream(0), bytes);
    if (!taken) return;
    void *reader = with_records ? stream_at(2) : own_stream(0);
    read_later(taken, reader);
    if (with_records) record(taken, reader);
    (with_records ? give_written : give)(taken);
    try_take_and_write(own_stream(!with_records), bytes);
    settle();
    give_all();
}

void free_many_behind_gate(bool with_records) {
    /* A real stream's queue takes only so much before the host has to wait. */
    const size_t count = is_simulated() ? 300 : 100, bytes = 2048;
    void *reader = with_records ? stream_at(2) : own_stream(0);
    for (size_t i = 0; i < count; i++) take_and_write(own_stream(0), bytes);
    synchronize();
    const gate in_front = shut_gate(reader);
    while (bench.live_count) {
        read_behind(in_front, bench.live[0], reader);
        if (with_records) record(bench.live[0], reader);
        give(bench.live[0]);
    }
    for (size_t i = 0; i < count / 4; i++) { /* events that are reused now end at once */
        block *brief = take_and_write(own_stream(1), 2 * bytes);
        if (with_records) record(brief, stream_at(3));
        give_written(brief);
    }
    for (size_t i = 0; i < count; i++) take_and_write(own_stream(with_records ? 0 : 1), bytes);
    settle();
    give_all();
}

static gate give_one_in_use(bool with_records) {
    block *chosen = bench.live[random_below(bench.live_count)];
    void *reader =
        with_records ? stream_at((unsigned)random_below(CHURN_STREAMS)) : chosen->request.stream;
    const gate in_front = read_later(chosen, reader);
    if (with_records) record(chosen, reader);
    give_written(chosen);
    return in_front;
}

void churn_behind_gates(bool with_records) {
    static const uint64_t sizes[] = {512, 4096, 12288, 256 * VL_KIB, 2 * VL_MIB, 5 * VL_MIB};
    enum { ROUNDS = 6, STEPS = 120, MOST_LIVE = 10 };
    for (size_t round = 0; round < ROUNDS; round++) {
        gate gates[STEPS];
        size_t shut = 0, opened = 0;
        for (int i = 0; i < STEPS; i++) {
            const uint64_t choice = random_below(100);
            if (choice < 15 && opened < shut) {
                open_gate(gates[opened++]);
            } else if (!bench.live_count || (choice < 60 && bench.live_count < MOST_LIVE)) {
                take_and_write(own_stream((unsigned)random_below(CHURN_STREAMS)),
                               sizes[round % 3 * 2 + random_below(2)]);
            } else if (choice % 2) {
                gates[shut++] = give_one_in_use(with_records);
            } else {
                give_written(bench.live[random_below(bench.live_count)]);
            }
        }
        if (round % 2) release();
        settle();
        give_all();
    }
}
