/* The ledger and the limit, with no driver: addresses are made up. */
#include "testing.h"

#include "base/util.h"
#include "core/gate.h"
#include "core/ledger.h"
#include "core/limit.h"
#include "test_session.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIMIT (64 * VL_MIB)
enum { THREADS = 8, CONTEXT = 1 };

static const uint8_t uuid[VL_UUID_BYTES] = {1};

static int start_limited_session(void **state) {
    vl_error error;
    if (start_session(state) || vl_session_set(vl_the_session, "limit", "64M", &error)) return -1;
    vl_limit_add_device(0, uuid, 80 * VL_GIB);
    return 0;
}

static bool take(uint64_t address, uint64_t bytes) {
    vl_event event = {0};
    vl_resource block = {
        .kind = VL_KIND_DEVICE, .key = address, .bytes = bytes, .context = CONTEXT};
    return vl_ledger_prepare(&event, &block) && vl_ledger_commit(&event, &block);
}

static bool give(uint64_t address) {
    vl_resource block;
    if (!vl_ledger_detach(VL_KIND_DEVICE, address, &block)) return false;
    vl_ledger_retire(&(vl_event){0}, &block);
    return true;
}

TEST(charges_follow_a_simple_model) {
    enum { PAGES = 48, SLOTS = 4 };
    bool live[PAGES][SLOTS] = {{false}};
    unsigned blocks_in[PAGES] = {0}, pages_used = 0;
    uint64_t seed = 1;
    for (int step = 0; step < 20000; step++) {
        uint64_t page = vl_random(&seed) % PAGES, slot = vl_random(&seed) % SLOTS;
        uint64_t address = (page + 1) * VL_PAGE_BYTES + slot * VL_PAGE_BYTES / SLOTS;
        if (live[page][slot]) {
            assert_true(give(address));
            live[page][slot] = false;
            pages_used -= --blocks_in[page] == 0;
        } else {
            live[page][slot] = blocks_in[page] || pages_used < LIMIT / VL_PAGE_BYTES;
            assert_int_equal(take(address, 1 + vl_random(&seed) % (VL_PAGE_BYTES / SLOTS)),
                             live[page][slot]);
            if (live[page][slot]) pages_used += blocks_in[page]++ == 0;
        }
        assert_int_equal(vl_limit_charged(0), pages_used * VL_PAGE_BYTES);
    }
    vl_ledger_drop_context(CONTEXT, false);
    assert_int_equal(vl_limit_charged(0), 0);
    assert_int_equal(vl_ledger_list(NULL, 0), 0);
}

static _Atomic uint64_t next_address = VL_GIB, granted_now, most_granted;

static void *churn(void *unused) {
    for (int i = 0; i < 3000; i++) {
        uint64_t address = next_address += 16 * VL_MIB;
        if (!take(address, 16 * VL_MIB)) continue;
        uint64_t now = ++granted_now;
        if (now > most_granted) most_granted = now;
        sched_yield();
        granted_now--;
        give(address);
    }
    return unused;
}

TEST(racing_threads_never_pass_the_limit) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, churn, NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    assert_in_range(most_granted, 1, 4);
    assert_int_equal(vl_limit_charged(0), 0);
}

TEST(a_process_killed_at_any_moment_leaves_no_charge) {
    for (int round = 0; round < 50; round++) {
        pid_t child = fork();
        if (child == 0) {
            vl_limit_add_device(0, uuid, 80 * VL_GIB);
            for (take(VL_PAGE_BYTES, 1);;) churn(NULL);
        }
        usleep((useconds_t)(round * 100));
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        assert_true(take(VL_GIB, LIMIT));
        assert_false(take(2 * VL_GIB, 1));
        assert_true(give(VL_GIB));
    }
}

TEST(a_process_killed_with_the_lock_held_blocks_nobody) {
    if (fork() == 0) {
        vl_session_lock(vl_the_session);
        vl_the_session->devices[0].usage.held += VL_MIB; /* half of an update */
        _exit(0);
    }
    wait(NULL);
    assert_int_equal(vl_limit_charged(0), 0);
}

TEST(physical_memory_is_charged_until_its_last_name_goes) {
    vl_event event = {0};
    vl_resource physical = {.kind = VL_KIND_PHYSICAL, .bytes = 4 * VL_MIB}, gone;
    assert_true(vl_ledger_prepare(&event, &physical) && vl_ledger_commit(&event, &physical));
    const vl_kind names[] = {VL_KIND_HANDLE, VL_KIND_MAPPING, VL_KIND_MAPPING};
    for (uint64_t i = 0; i < VL_COUNT(names); i++)
        vl_ledger_commit(&event,
                         &(vl_resource){.kind = names[i], .key = i + 1, .parent = physical.key});
    for (uint64_t i = 0; i < VL_COUNT(names); i++) {
        assert_int_equal(vl_limit_charged(0), 4 * VL_MIB);
        assert_true(vl_ledger_detach(names[i], i + 1, &gone));
        vl_ledger_retire(&event, &gone);
    }
    assert_int_equal(vl_limit_charged(0), 0);
}

TEST(the_ledger_takes_under_200_bytes_for_a_live_block) {
    const uint64_t blocks = 131073; /* just past a doubling, where the table is emptiest */
    const struct mallinfo2 before = mallinfo2();
    for (uint64_t i = 0; i < blocks; i++) assert_true(take(VL_GIB + i * 256, 256));
    const struct mallinfo2 after = mallinfo2();
    assert_true(after.uordblks + after.hblkhd - before.uordblks - before.hblkhd < 200 * blocks);
    vl_ledger_drop_context(CONTEXT, false);
}

TEST(a_tests_own_calls_shift_no_ordinals) {
    vl_error error;
    assert_int_equal(vl_session_arm(vl_the_session, "heap:nth=2", &error), VL_OK);
    assert_false(vl_gate_heap_fails(1));
    vl_gate_begin_exempt();
    assert_false(vl_gate_heap_fails(1));
    vl_gate_end_exempt();
    assert_true(vl_gate_heap_fails(1));
    assert_false(vl_gate_heap_fails(1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(charges_follow_a_simple_model),
        cmocka_unit_test(a_process_killed_at_any_moment_leaves_no_charge),
        cmocka_unit_test(a_process_killed_with_the_lock_held_blocks_nobody),
        cmocka_unit_test(racing_threads_never_pass_the_limit),
        cmocka_unit_test(physical_memory_is_charged_until_its_last_name_goes),
        cmocka_unit_test(the_ledger_takes_under_200_bytes_for_a_live_block),
        cmocka_unit_test(a_tests_own_calls_shift_no_ordinals)};
    return cmocka_run_group_tests(tests, start_limited_session, end_session);
}
