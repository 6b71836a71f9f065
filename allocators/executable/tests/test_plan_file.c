/* The reader of plan files, and the encoding of output info. Neither calls CUDA. */
#include "base/util.h"
#include "core/tests/testing.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vramlab/executable.h>

static char folder[] = "/tmp/vramlab plans XXXXXX";
static vl_error error;

static void ignore(void *context, void *const *addresses, size_t count) {
    (void)context, (void)addresses, (void)count;
}

static const vl_named_code functions[] = {{"note", {.context = folder, .callback = ignore}}, {0}};

/* So that they can be read, the plans here have ' for ". */
#define HEAD "{'vramlab_plan': 1, 'name': 'm', 'compute_capability': [9, 0], "
#define ONE_TEMP HEAD "'ptx': 'x', 'allocations': [{'role': 'temp', 'bytes': 64}], "
#define THUNK(fields) ONE_TEMP "'thunks': [{" fields "}]}"
#define KERNEL(fields) THUNK("'kind': 'kernel', 'kernel': 'k', 'block': [1], " fields)
#define EMPTY(fields) HEAD "'allocations': [], 'thunks': [], " fields "}"

static const char everything[] = HEAD
    "'ptx_file': 'code.ptx', 'binary_file': 'data.bin',\n"
    "'allocations': [{'role': 'parameter', 'parameter': 2, 'index': [1, 0], 'bytes': 64},\n"
    " {'role': 'temp', 'bytes': 6e9, 'space': 'pinned'}, {'role': 'constant', 'bytes': 4},\n"
    " {'role': 'live-out', 'bytes': 64, 'space': null}, {'role': 'thread-local', 'bytes': 0}],\n"
    "'constants': [{'symbol': 'a', 'allocation': 2, 'i16': [-2, 3]},\n"
    " {'symbol': 'b', 'file': 'data.bin'}, {'symbol': 'c', 'f64': [0.5]}, {'symbol': 'd'}],\n"
    "'outputs': [{'index': [1], 'allocation': 3, 'bytes': 8}, {'index': [0], 'allocation': 0,\n"
    " 'passthrough': true, 'alias': {'kind': 'must', 'parameter': 2, 'index': [1, 0]}}],\n"
    "'thunks': [{'kind': 'kernel', 'kernel': 'k', 'grid': [2, 3], 'block': [4], 'stream': 7,\n"
    " 'shared_bytes': 9, 'slices': [{'allocation': 1, 'offset': 5000000000}],\n"
    " 'scalars': [{'f32': 1.5}, {'i64': -1}]},\n"
    " {'kind': 'sequence', 'label': '\\u00e9', 'thunks': [\n"
    "  {'kind': 'wait', 'waits_for': 7}, {'kind': 'callback', 'function': 'note'},\n"
    "  {'kind': 'memset', 'value': 255, 'slices': [{'allocation': 3, 'bytes': 1}]},\n"
    "  {'kind': 'copy', 'slices': [{'allocation': 0}, {'allocation': 3}]}]}]}\n";

static const char *path_of(const char *name) {
    static _Thread_local char path[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static const char *save(const char *name, const char *text, size_t bytes) {
    unlink(path_of(name)); /* some file systems flush a file that is truncated and written again */
    FILE *file = fopen(path_of(name), "we");
    if (!file) abort();
    for (size_t i = 0; i < bytes; i++) fputc(text[i] == '\'' ? '"' : text[i], file);
    assert_int_equal(fclose(file), 0);
    return path_of(name);
}

static vl_status load(const char *text, vl_plan **plan) {
    return vl_plan_load(save("plan.json", text, strlen(text)), functions, plan, &error);
}

static void expect_refusal(vl_status got, vl_status wanted, const char *words) {
    if (got != wanted || !strstr(error.message, words) || !strstr(error.message, folder))
        fail_msg("wanted \"%s\", and got %s: %s", words, vl_status_name(got), error.message);
}

static void expect_everything(const char *text) {
    vl_plan *plan = NULL;
    assert_int_equal(load(text, &plan), VL_OK);
    const vl_allocation *allocations = plan->allocations;
    const vl_thunk *kernel = plan->thunks, *nested = plan->thunks[1].thunks;
    const vl_output_info aliased = {0, true, {VL_ALIAS_MUST, 2, {2, {1, 0}}}};
    assert_true(plan->major == 9 && plan->minor == 0 && plan->allocation_count == 5);
    assert_string_equal(plan->ptx, ".version");
    assert_true(plan->binary_bytes == 3 && !memcmp(plan->binary, "a\0b", 3));
    assert_true(allocations[0].parameter == 2 && allocations[0].index.path[0] == 1);
    assert_true(allocations[1].bytes == 6000000000 && allocations[1].space == VL_MEMORY_PINNED);
    assert_true(allocations[3].role == VL_ROLE_LIVE_OUT &&
                allocations[3].space == VL_MEMORY_DEVICE);
    assert_memory_equal(plan->constants[0].content, ((int16_t[]){-2, 3}), 4);
    assert_true(plan->constants[1].bytes == 3 && plan->constants[1].allocation == VL_NO_ALLOCATION);
    assert_true(*(const double *)plan->constants[2].content == 0.5 && !plan->constants[3].bytes);
    assert_true(plan->outputs[0].bytes == 8 &&
                vl_output_info_equal(&plan->outputs[1].info, &aliased));
    assert_true(kernel->stream == 7 && kernel->kernel.grid[1] == 3 && kernel->kernel.block[0] == 4);
    assert_true(kernel->kernel.shared_bytes == 9 && kernel->slices->bytes == 1000000000);
    assert_true(kernel->kernel.scalars[0].bits == 0x3fc00000 &&
                kernel->kernel.scalars[0].bytes == 4);
    assert_true(kernel->kernel.scalars[1].bits == UINT64_MAX &&
                kernel->kernel.scalars[1].bytes == 8);
    assert_string_equal(plan->thunks[1].label, "\xC3\xA9");
    assert_true(nested[0].waits_for == 7 && nested[1].code.context == folder);
    assert_true(nested[2].value == 255 && nested[3].slices[1].bytes == 64);
    vl_plan_free(plan);
}

TEST(every_field_is_read) { expect_everything(everything); }

TEST(a_file_saved_on_windows_reads_the_same) {
    char text[2 * sizeof everything] = "\xEF\xBB\xBF\r\n\t", *end = text + strlen(text);
    for (const char *next = everything; *next; next++) {
        if (*next == '\n') *end++ = '\r';
        *end++ = *next;
    }
    expect_everything(text);
}

TEST(a_fault_is_named_with_its_place) {
    static const char *const rows[][2] = {
        {"", "plan.json:1:1: this is not JSON"},
        {"{\n  'name': 'm',\n  'x' 1}", "plan.json:3:7: this is not JSON"},
        {EMPTY("'outputs': []") " more", "this is not JSON"},
        {"[]", "the plan: it must be an object"},
        {"{}", "vramlab_plan: it is missing"},
        {EMPTY("'thunk': 1"), "'thunk' means nothing here; the keys are: vramlab_plan name"},
        {EMPTY("'name': 'n'"), "'name' is given twice"},
        {EMPTY("'ptx': 'x', 'ptx_file': 'y'"), "both ptx and ptx_file"},
        {EMPTY("'ptx_file': 'data.bin', 'constants': 1"), "ptx_file: it is not UTF-8 text"},
        {EMPTY("'binary_file': '.'"), "must be a regular file"},
        {EMPTY("'constants': [{'symbol': 'a', 'u8': [1, 256]}]"),
         "constants[0].u8[1]: it must be a whole number from 0 to 255"},
        {EMPTY("'constants': [{'symbol': 'a', 'u8': [], 'i8': []}]"), "both i8 and u8"},
        {EMPTY("'constants': [{'symbol': 'a', 'f32': [1e39]}]"), "too large for an f32"},
        {EMPTY("'outputs': [{'allocation': 0}]"), "outputs[0]: there is no allocation 0"},
        {EMPTY("'outputs': [{'index': [0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0]}]"), "the limit is 16"},
        {HEAD "'allocations': [{'role': 'live_out'}]}",
         "allocations[0].role: it must be one of: \"parameter\""},
        {HEAD "'allocations': [{'role': 'temp', 'bytes': 1.5}]}", "bytes: it must be a whole"},
        {HEAD "'allocations': [{'role': 'temp', 'bytes': 9007199254740993}]}",
         "to 9007199254740991"},
        {HEAD "'allocations': []}", "thunks: it is missing; give an array"},
        {ONE_TEMP "'outputs': [{'allocation': 0}], 'thunks': []}", "make it a live-out"},
        {THUNK("'kind': 'memset', 'slices': [{'allocation': 0, 'offset': 65}]"),
         "thunks[0].slices[0]: 0 bytes at offset 65 must lie within the 64"},
        {THUNK("'kind': 'sequence', 'thunks': [{'kind': 'copy'}]"),
         "thunks[0].thunks[0]: a copy takes two slices"},
        {THUNK("'kind': 'wait', 'waits_for': 0"), "waits for itself"},
        {THUNK("'kind': 'callback', 'function': 'absent'"), "no function 'absent'"},
        {THUNK("'kind': 'custom', 'function': 'note'"), "no `execute` function"},
        {KERNEL("'grid': []"), "thunks[0].grid: it needs one, two or three numbers"},
        {KERNEL("'grid': [1], 'scalars': [7]"), "scalars[0]: it must be an object"}};
    vl_plan *plan = NULL;
    for (size_t i = 0; i < VL_COUNT(rows); i++)
        expect_refusal(load(rows[i][0], &plan), VL_ERR_INVALID, rows[i][1]);
    expect_refusal(load("{'vramlab_plan': 2, 'new': 1}", &plan), VL_ERR_UNSUPPORTED, "upgrade");
    expect_refusal(load(EMPTY("'ptx_file': 'no'"), &plan), VL_ERR_NOT_FOUND,
                   "ptx_file: cannot open");
    expect_refusal(vl_plan_load(path_of("no"), NULL, &plan, &error), VL_ERR_NOT_FOUND,
                   "cannot open");
    expect_refusal(vl_plan_load(save("plan.json", "\xFF\xFE{\0}\0", 6), NULL, &plan, &error),
                   VL_ERR_INVALID, "save it as UTF-8");
    assert_null(plan);
}

static vl_status load_nested(int depth) {
    static char text[1 << 16];
    vl_plan *plan = NULL;
    char *end = stpcpy(text, HEAD "'allocations': [], 'thunks': [");
    for (int i = 0; i < depth; i++) end = stpcpy(end, "{'kind': 'sequence', 'thunks': [");
    for (int i = 0; i <= depth; i++) end = stpcpy(end, "]}");
    const vl_status status = load(text, &plan);
    vl_plan_free(plan);
    return status;
}

TEST(nesting_has_a_limit) {
    assert_int_equal(load_nested(VL_MAX_THUNK_DEPTH), VL_OK);
    expect_refusal(load_nested(VL_MAX_THUNK_DEPTH + 1), VL_ERR_INVALID, "nest more than 64 deep");
    expect_refusal(load_nested(1000), VL_ERR_INVALID, "more than 200 deep");
}

/* Replaces a run of letters and digits, or one other byte. */
static void mutate(char *text, uint64_t *seed) {
    static const char *const pieces[] = {
        "",     "0",  "1",  "-1",   "3",      "64",       "1e99",   "4294967296", "0.5",
        "null", "[]", "{}", "'",    ",",      "true",     "temp",   "parameter",  "constant",
        "may",  "u8", "[",  "copy", "kernel", "sequence", "slices", "index",      "offset"};
    static const char word[] = "abcdefghijklmnopqrstuvwxyz_0123456789";
    const char *piece = pieces[vl_random(seed) % VL_COUNT(pieces)];
    char *start = text + vl_random(seed) % strlen(text);
    if (vl_random(seed) % 2) start += strcspn(start, "0123456789");
    const size_t length = *start ? vl_max(strspn(start, word), 1) : 0, added = strlen(piece);
    memmove(start + added, start + length, strlen(start + length) + 1);
    for (size_t i = 0; i < added; i++) start[i] = piece[i];
}

TEST(a_mutated_plan_is_refused_in_words_or_can_be_created) {
    unsigned loaded = 0, rounds = 3000;
    uint64_t seed = 1;
    for (unsigned round = 0; round < rounds; round++) {
        char text[sizeof everything + 64];
        vl_plan *plan = NULL;
        vl_executable *executable = NULL;
        memcpy(text, everything, sizeof everything);
        for (unsigned i = 0; i <= round % 3; i++) mutate(text, &seed);
        const vl_status status = load(text, &plan);
        if (status) {
            assert_true(status != VL_ERR_OOM && !plan && strstr(error.message, "plan.json"));
            continue;
        }
        loaded++;
        assert_int_equal(vl_executable_create(plan, NULL, &executable, NULL), VL_OK);
        vl_plan_free(plan);
        assert_int_equal(vl_executable_destroy(executable, NULL), VL_OK);
    }
    assert_in_range(loaded, rounds / 50, rounds / 2);
}

static void *load_often(void *failures) {
    for (int i = 0; i < 20; i++) {
        vl_plan *plan = NULL;
        *(int *)failures += vl_plan_load(path_of("plan.json"), functions, &plan, NULL) != VL_OK;
        vl_plan_free(plan);
    }
    return NULL;
}

TEST(threads_may_load_at_once) {
    pthread_t other = 0;
    int failures[2] = {0};
    save("plan.json", everything, strlen(everything));
    assert_int_equal(pthread_create(&other, NULL, load_often, &failures[0]), 0);
    load_often(&failures[1]);
    pthread_join(other, NULL);
    assert_int_equal(failures[0] + failures[1], 0);
}

static int32_t any_number(uint64_t *seed) {
    const uint64_t bits = vl_random(seed);
    return (int32_t)((bits >> 33) >> (bits % 32));
}

/* Whatever decodes has one encoding, so nothing in the bytes is ignored. */
TEST(output_info_survives_its_encoding_and_has_only_one) {
    uint64_t seed = 2;
    for (int round = 0; round < 5000; round++) {
        unsigned char bytes[VL_MAX_ENCODED_INFO_BYTES + 1] = {0}, again[sizeof bytes];
        vl_output_info info = {.passthrough = round % 2, .alias.kind = round % 3}, decoded;
        size_t size = 0, size_again = 0;
        info.allocation = any_number(&seed);
        info.alias.parameter = any_number(&seed);
        info.alias.index.length = vl_random(&seed) % (VL_MAX_TUPLE_DEPTH + 1);
        for (int i = 0; i < VL_MAX_TUPLE_DEPTH; i++) info.alias.index.path[i] = any_number(&seed);
        assert_int_equal(vl_output_info_encode(&info, bytes, sizeof bytes - 1, &size, NULL), VL_OK);
        assert_int_equal(vl_output_info_encode(&info, again, size - 1, &size, NULL),
                         VL_ERR_INVALID);
        assert_int_equal(vl_output_info_decode(bytes, size, &decoded, NULL), VL_OK);
        assert_true(vl_output_info_equal(&info, &decoded));
        assert_int_equal(vl_output_info_decode(bytes, size + 1, &decoded, NULL), VL_ERR_INVALID);

        const uint64_t bit = vl_random(&seed) % (8 * size);
        bytes[bit / 8] ^= 1U << bit % 8;
        if (vl_output_info_decode(bytes, size, &decoded, NULL) != VL_OK) continue;
        assert_false(vl_output_info_equal(&info, &decoded));
        assert_int_equal(vl_output_info_encode(&decoded, again, size, &size_again, NULL), VL_OK);
        assert_true(size_again == size && !memcmp(again, bytes, size));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_is_read),
        cmocka_unit_test(a_file_saved_on_windows_reads_the_same),
        cmocka_unit_test(a_fault_is_named_with_its_place),
        cmocka_unit_test(nesting_has_a_limit),
        cmocka_unit_test(a_mutated_plan_is_refused_in_words_or_can_be_created),
        cmocka_unit_test(threads_may_load_at_once),
        cmocka_unit_test(output_info_survives_its_encoding_and_has_only_one)};
    if (!mkdtemp(folder)) return 1;
    save("code.ptx", "\xEF\xBB\xBF.version", 11);
    save("data.bin", "a\0b", 3);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path_of("code.ptx"));
    unlink(path_of("data.bin"));
    unlink(path_of("plan.json"));
    rmdir(folder);
    return failures;
}
