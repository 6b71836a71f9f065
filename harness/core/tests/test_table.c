/* The table of resources, beside a plain array. */
#include "testing.h"

#include "base/util.h"
#include "core/resource_table.h"

enum { KEYS = 6000, STEPS = 200000 };

static void it_follows_a_plain_array(__attribute__((unused)) void **state) {
    static vl_resource *entries[KEYS];
    vl_table table = {0};
    uint64_t seed = 1;
    for (uint64_t step = 0; step < STEPS; step++) {
        /* Neighbouring keys of neighbouring kinds have one hash. */
        const uint64_t index = vl_random(&seed) % (1 + step * KEYS / STEPS), key = index / 2;
        const vl_kind kind = index % 2 ? VL_KIND_EVENT : VL_KIND_STREAM;
        assert_ptr_equal(vl_table_find(&table, kind, key), entries[index]);
        if (entries[index]) vl_table_remove(&table, entries[index]);
        const vl_resource made = {.key = key, .kind = (uint8_t)kind, .bytes = index};
        entries[index] = entries[index] ? NULL : vl_table_insert(&table, &made);
    }
    for (vl_resource *entry = vl_table_next(&table, NULL), *next = NULL; entry; entry = next) {
        next = vl_table_next(&table, entry);
        assert_ptr_equal(entries[entry->bytes], entry);
        entries[entry->bytes] = NULL;
        vl_table_remove(&table, entry);
    }
    assert_int_equal(table.count, 0);
    vl_table_destroy(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_follows_a_plain_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
