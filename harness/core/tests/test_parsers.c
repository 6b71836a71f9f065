#include "testing.h"

#include "base/elf_file.h"
#include "base/util.h"
#include "core/rule.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static vl_error error;

static uint64_t bytes_in(const char *text) {
    vl_size size;
    assert_int_equal(vl_size_parse(text, &size, &error), VL_OK);
    return vl_size_bytes(size, 80 * VL_GIB);
}

static vl_rule rule_from(const char *text) {
    vl_rule rule;
    assert_int_equal(vl_rule_parse(text, &rule, &error), VL_OK);
    return rule;
}

TEST(sizes_are_exact) {
    vl_size size;
    assert_int_equal(bytes_in("1.5 GiB"), 3 * VL_GIB / 2);
    assert_int_equal(bytes_in(".5k"), 512);
    assert_int_equal(bytes_in("010m"), 10 * VL_MIB);
    assert_int_equal(bytes_in("0"), 0);
    assert_int_equal(bytes_in("18446744073709551615"), UINT64_MAX);
    assert_int_equal(bytes_in("50%"), 40 * VL_GIB);
    assert_int_equal(bytes_in("33.3 %") % VL_PAGE_BYTES, 0);
    assert_int_equal(bytes_in("1.0000000000000000000000000000000000000001G"), VL_GIB);
    assert_int_equal(vl_size_parse("18446744073709551616", &size, &error), VL_ERR_INVALID);
    assert_int_equal(vl_size_parse("16777216T", &size, &error), VL_ERR_INVALID);
    assert_int_equal(vl_size_parse("99999999999999999999999999999999999999999", &size, &error),
                     VL_ERR_INVALID);
}

TEST(any_size_reads_back_in_any_unit) {
    static const char *const units[] = {"", "k", "MB", " GiB", "Ti"};
    uint64_t seed = 1;
    char text[64];
    for (int i = 0; i < 10000; i++) {
        unsigned power = (unsigned)(vl_random(&seed) % VL_COUNT(units));
        uint64_t count = vl_random(&seed) >> (10 * power) >> (vl_random(&seed) % 24);
        snprintf(text, sizeof text, "%" PRIu64 "%s", count, units[power]);
        assert_int_equal(bytes_in(text), count << (10 * power));
    }
}

TEST(points_are_selected_by_name_group_glob_and_function) {
    assert_int_equal(rule_from("alloc").points, VL_ALLOC_POINTS);
    assert_int_equal(rule_from("alloc.*").points, VL_ALLOC_POINTS);
    assert_int_equal(rule_from("*").points, VL_ALL_POINTS);
    assert_int_equal(rule_from("cudaMallocAsync").points, VL_ONLY(ALLOC_ASYNC));
    assert_int_equal(rule_from("cuMemFreeAsync_ptsz").points, VL_ONLY(FREE_ASYNC));
    assert_int_equal(rule_from("cudaMemcpyAsync").points, VL_ONLY(COPY));
    assert_int_equal(rule_from("cudaEventRecord").points, VL_ONLY(EVENT_RECORD));
}

TEST(a_rule_keeps_each_of_its_keys) {
    vl_rule rule = rule_from(
        " copy : from=2, "
        "every=3,count=4,p=0.25,min=1k,max=2M,device=1,process=a:b*,error=700,sticky=yes");
    assert_true(rule.from == 2 && rule.every == 3 && rule.count == 4 &&
                rule.chance == VL_CERTAIN / 4);
    assert_true(rule.min.bytes == VL_KIB && rule.max.bytes == 2 * VL_MIB && rule.device == 1);
    assert_true(rule.error == 700 && rule.sticky && !strcmp(rule.process, "a:b*"));
}

TEST(a_rule_that_could_never_do_what_it_says_is_refused) {
    static const char *const bad[] = {"",
                                      ":nth=1",
                                      "alloc:",
                                      "alloc:nth",
                                      "alloc:nth=1,",
                                      "alloc:nth=-1",
                                      "alloc:nth=1,nth=2",
                                      "alloc:nth=1,from=2",
                                      "alloc:p=0",
                                      "alloc:p=1.1",
                                      "alloc:p=.",
                                      "alloc:min=2M,max=1M",
                                      "alloc:error=0",
                                      "alloc:error=12345",
                                      "alloc:sticky=maybe",
                                      "alloc:nth=18446744073709551616",
                                      "cuGetProcAddress"};
    vl_rule rule;
    for (size_t i = 0; i < VL_COUNT(bad); i++)
        assert_int_equal(vl_rule_parse(bad[i], &rule, &error), VL_ERR_INVALID);
}

TEST(a_probability_picks_its_share_of_calls) {
    const vl_rule rule = rule_from("alloc:p=0.1");
    for (uint64_t seed = 0; seed < 5; seed++) {
        unsigned picked = 0;
        for (uint64_t ordinal = 1; ordinal <= 100000; ordinal++)
            picked += vl_rule_chooses(&rule, ordinal, seed);
        assert_in_range(picked, 9600, 10400);
    }
}

TEST(any_jumble_is_a_rule_or_an_error_with_a_message) {
    static const char *const pieces[] = {
        "alloc",  "alloc:", ":",  ",", "=", "nth=", "p=", "min=", "error=", "process=",
        "sticky", "1",      "0.", "%", "G", "*",    "[",  " ",    "\xff",   "99999999999"};
    uint64_t seed = 2;
    unsigned accepted = 0;
    for (int i = 0; i < 5000; i++) {
        char text[256] = "alloc:";
        size_t length = i % 8 ? strlen(text) : 0;
        vl_rule rule;
        for (uint64_t count = 1 + vl_random(&seed) % 6; count > 0; count--)
            length += (size_t)snprintf(text + length, sizeof text - length, "%s",
                                       pieces[vl_random(&seed) % VL_COUNT(pieces)]);
        error.message[0] = '\0';
        bool valid = vl_rule_parse(text, &rule, &error) == VL_OK;
        assert_true(valid ? rule.points != 0 : error.message[0] != '\0');
        accepted += valid;
    }
    assert_true(accepted > 100);
}

TEST(a_damaged_elf_file_is_never_read_out_of_bounds) {
    vl_elf own, damaged;
    uint64_t seed = 3;
    assert_true(vl_elf_open(&own, "/proc/self/exe"));
    assert_non_null(vl_elf_find_function(&own, "main"));
    unsigned char *copy = memcpy(test_malloc(own.size), own.bytes, own.size);
    const size_t sections = ((const Elf64_Ehdr *)own.bytes)->e_shoff;
    for (int i = 0; i < 3000; i++) {
        size_t offset = i % 4 ? sections + vl_random(&seed) % (own.size - sections)
                              : vl_random(&seed) % sizeof(Elf64_Ehdr);
        copy[offset] = (unsigned char)vl_random(&seed);
        if (vl_elf_read(&damaged, copy, own.size))
            assert_null(vl_elf_find_function(&damaged, "no such function"));
        copy[offset] = own.bytes[offset];
    }
    test_free(copy);
    vl_elf_close(&own);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_exact),
        cmocka_unit_test(any_size_reads_back_in_any_unit),
        cmocka_unit_test(points_are_selected_by_name_group_glob_and_function),
        cmocka_unit_test(a_rule_keeps_each_of_its_keys),
        cmocka_unit_test(a_rule_that_could_never_do_what_it_says_is_refused),
        cmocka_unit_test(a_probability_picks_its_share_of_calls),
        cmocka_unit_test(any_jumble_is_a_rule_or_an_error_with_a_message),
        cmocka_unit_test(a_damaged_elf_file_is_never_read_out_of_bounds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
