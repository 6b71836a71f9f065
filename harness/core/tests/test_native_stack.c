#include "core/native_stack.h"
#include "test_session.h"
#include "testing.h"

#include <stdbool.h>

#define FRAME __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("")

typedef struct taken {
    uint64_t hash;
    size_t count;
} taken;

/* Not constants, lest the compiler make a copy of a function for each caller. */
static volatile int inner_depth, outer_depth;
static volatile bool ends_early;
static taken latest;

// NOLINTNEXTLINE(misc-no-recursion): the depth of the stack is what is varied.
static FRAME void take(int depth) {
    uintptr_t addresses[VL_MOST_NATIVE_FRAMES];
    if (depth) take(depth - 1);
    if (!depth) latest.hash = vl_native_stack_hash();
    if (!depth) latest.count = vl_native_stack(addresses);
    NO_TAIL_CALL();
}

// NOLINTNEXTLINE(misc-no-recursion): the depth of the stack is what is varied.
static FRAME void descend(int depth) {
    const void *earlier = vl_native_stack_end_at(ends_early ? __builtin_frame_address(0) : NULL);
    if (depth)
        descend(depth - 1);
    else
        take(inner_depth);
    vl_native_stack_end_at(earlier);
}

static FRAME taken stack_at(int outer, int inner, bool early) {
    outer_depth = outer, inner_depth = inner, ends_early = early;
    descend(outer_depth);
    return latest;
}

TEST(a_stack_that_ends_at_a_frame_has_all_below_it_and_nothing_above) {
    const taken first = stack_at(0, 2, true);
    for (int outer = 0; outer < 8; outer++) {
        const taken whole = stack_at(outer % 4, 2, false), cut = stack_at(outer % 4, 2, true);
        assert_true(cut.hash == first.hash && cut.count == first.count);
        assert_true(whole.hash != first.hash && whole.count > first.count + (size_t)outer % 4);
        const taken deeper = stack_at(outer % 4, 3, true);
        assert_true(deeper.hash != first.hash && deeper.count == first.count + 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stack_that_ends_at_a_frame_has_all_below_it_and_nothing_above)};
    return cmocka_run_group_tests(tests, start_session, end_session);
}
