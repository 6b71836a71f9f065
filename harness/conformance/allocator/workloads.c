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

void churn(unsigned steps, unsigned size_bits, void (*on_allocation)(block *)) {
    for (unsigned i = 1; i <= steps; i++) {
        /* The live set swells and shrinks, so that blocks are split, merged and reused. */
        unsigned allocate_percent = i / 150 % 2 ? 35 : 65;
        if (!fixture.live_count ||
            (fixture.live_count < CHURN_LIVE_BLOCKS && random_below(100) < allocate_percent)) {
            block *taken = allocate_block(random_size(size_bits));
            if (on_allocation) on_allocation(taken);
        } else {
            block *chosen = fixture.live[random_below(fixture.live_count)];
            expect_intact(chosen);
            free_block(chosen);
        }
        if (i % 211 == 0) release();
    }
}

void churn_for_long(void) {
    if (is_simulated()) churn(10000, 14, NULL);
}

void run_out_of_memory(void) {
    size_t live_before = fixture.live_count;
    leave_room(0);
    for (uint64_t bytes = 8 * VL_MIB; try_allocate_block(bytes);) bytes *= 2;
    set_card_bytes(CARD_BYTES);
    while (fixture.live_count > live_before) try_free_block(fixture.live[fixture.live_count - 1]);
}

void use_huge_block(void) {
    block *huge =
        tested_kind == VL_MEMORY_DEVICE ? try_allocate_block(4 * VL_GIB + 2 * VL_MIB) : NULL;
    if (huge) free_block(huge);
}

void keep_one_block_per_chunk(void) {
    for (size_t i = fixture.live_count; i-- > 0;) {
        uint64_t chunk = holder_of(fixture.live[i]->address)->key;
        size_t earlier = 0;
        while (earlier < i && holder_of(fixture.live[earlier]->address)->key != chunk) earlier++;
        /* The survivor is sometimes a chunk's first block and sometimes not. */
        if (earlier < i) {
            bool keep_earlier = chunk / VL_PAGE_BYTES % 2;
            free_block(fixture.live[keep_earlier ? i : earlier]);
        }
    }
}

uint64_t leave_ample_room(void) {
    uint64_t room = 256 * VL_MIB; /* a power of two, for a subject that rounds up to one */
    while (room < 8 * (uint64_t)subject.ops.growth_step && room < CARD_BYTES) room *= 2;
    if (tested_kind == VL_MEMORY_PINNED) room = vl_min(room, VL_GIB);
    start_cuda();
    synchronize();
    const held_resources held = resources_held();
    leave_room(vl_subtract(room, tested_kind == VL_MEMORY_PINNED ? held.memory[0] : held.charged));
    return room;
}

void expect_room_for_large_block(void *stream, uint64_t room, const char *state) {
    const uint64_t bytes = room / 10 * 7;
    block *large = try_allocate_block_on(stream, bytes);
    if (large) {
        free_block(large);
        return;
    }
    const char *refusal = strdupa(status_text(&fixture.last));
    const uint64_t held = resources_held().memory[0];
    EXPECT_AS("idle_memory", held <= room - bytes,
              "%s was refused (%s) with room for %s, while the subject held %s of freed memory; %s",
              step_text(&fixture.last), refusal, size_text(room), size_text(held), state);
    synchronize();
    EXPECT(!try_allocate_block_on(stream, bytes),
           "%s was refused (%s) and then granted, with nothing freed in between; try again after "
           "giving memory back",
           step_text(&fixture.last), refusal);
    UNSUPPORTED("the subject cannot fit %s in %s, even with its cache empty; declare its growth",
                size_text(bytes), size_text(room));
}

void expect_release_of_all(const char *state) {
    release();
    synchronize();
    const held_resources held = resources_held();
    const uint64_t bytes = vl_max(held.memory[0] + held.memory[1], held.charged);
    if (!bytes) return;
    const held_resources tools = handles_of(held);
    blame_excess(&held, &tools);
    FAIL_AS("leak", "with every block freed, release kept %s; %s", size_text(bytes), state);
}

void free_vast_behind_hold(bool with_records) {
    const uint64_t bytes = 320 * VL_MIB;
    if (tested_kind != VL_MEMORY_DEVICE) return;
    release();
    block *taken = try_allocate_and_write(own_stream(0), bytes);
    if (!taken) return;
    void *reader = with_records ? stream_at(2) : own_stream(0);
    read_later(taken, reader);
    if (with_records) record(taken, reader);
    (with_records ? free_written : free_block)(taken);
    try_allocate_and_write(own_stream(!with_records), bytes);
    drain_and_check_reads();
    free_all_blocks();
}

void free_many_behind_hold(bool with_records) {
    /* A real stream's queue takes only so much before the host has to wait. */
    const size_t count = is_simulated() ? 300 : 100, bytes = 2048;
    void *reader = with_records ? stream_at(2) : own_stream(0);
    for (size_t i = 0; i < count; i++) allocate_and_write(own_stream(0), bytes);
    synchronize();
    const stream_hold in_front = hold_stream(reader);
    while (fixture.live_count) {
        read_behind(in_front, fixture.live[0], reader);
        if (with_records) record(fixture.live[0], reader);
        free_block(fixture.live[0]);
    }
    for (size_t i = 0; i < count / 4; i++) { /* events that are reused now end at once */
        block *brief = allocate_and_write(own_stream(1), 2 * bytes);
        if (with_records) record(brief, stream_at(3));
        free_written(brief);
    }
    for (size_t i = 0; i < count; i++) allocate_and_write(own_stream(with_records ? 0 : 1), bytes);
    drain_and_check_reads();
    free_all_blocks();
}

static stream_hold free_one_in_use(bool with_records) {
    block *chosen = fixture.live[random_below(fixture.live_count)];
    void *reader =
        with_records ? stream_at((unsigned)random_below(CHURN_STREAMS)) : chosen->request.stream;
    const stream_hold in_front = read_later(chosen, reader);
    if (with_records) record(chosen, reader);
    free_written(chosen);
    return in_front;
}

void churn_behind_holds(bool with_records) {
    static const uint64_t sizes[] = {512, 4096, 12288, 256 * VL_KIB, 2 * VL_MIB, 5 * VL_MIB};
    enum { ROUNDS = 6, STEPS = 120, MOST_LIVE = 10 };
    for (size_t round = 0; round < ROUNDS; round++) {
        stream_hold holds[STEPS];
        size_t held = 0, released = 0;
        for (int i = 0; i < STEPS; i++) {
            const uint64_t choice = random_below(100);
            if (choice < 15 && released < held) {
                release_hold(holds[released++]);
            } else if (!fixture.live_count || (choice < 60 && fixture.live_count < MOST_LIVE)) {
                allocate_and_write(own_stream((unsigned)random_below(CHURN_STREAMS)),
                                   sizes[round % 3 * 2 + random_below(2)]);
            } else if (choice % 2) {
                holds[held++] = free_one_in_use(with_records);
            } else {
                free_written(fixture.live[random_below(fixture.live_count)]);
            }
        }
        if (round % 2) release();
        drain_and_check_reads();
        free_all_blocks();
    }
}
