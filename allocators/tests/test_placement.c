/* Each best-fit allocator must put every block exactly where a model of a row of cells does. */
#include "base/util.h"
#include "core/tests/testing.h"

#include <stdbool.h>
#include <string.h>
#include <vramlab/aligned.h>
#include <vramlab/arena.h>
#include <vramlab/auto_growth.h>
#include <vramlab/stream_safe.h>
#include <vramlab/thread_local.h>
#include <vramlab/virtual_memory.h>

#define CELL (64 * VL_KIB)
#define BASE ((uint64_t)1 << 40)
#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})
enum { CELLS = 1024, MOST_LIVE = 48, SEEDS = 2, STEPS = 400 };

typedef struct policy {
    vl_memory_kind kind;
    int first_chunk, later_chunk, largest_cached, granule; /* in cells */
    bool from_high_end, frees_when_idle, frees_before_growing;
} policy;

static struct {
    policy policy;
    int chunk[CELLS]; /* 0 where the source has the cell */
    bool used[CELLS], grown;
    int chunks;
} model;

/* The source gives the lowest gap that fits, as mapping does. */
static bool lent[CELLS];

static vl_status lend(void *self, const vl_request *request, vl_block *block, vl_error *error) {
    (void)self, (void)error;
    for (size_t end = 1, run = 0; end <= CELLS; end++) {
        run = lent[end - 1] ? 0 : run + 1;
        if (run * CELL < request->bytes) continue;
        memset(&lent[end - run], true, run);
        *block =
            (vl_block){.pointer = (void *)(BASE + (end - run) * CELL), .bytes = request->bytes};
        return VL_OK;
    }
    return VL_ERR_OOM;
}

static vl_status take_back(void *self, const vl_request *request, const vl_block *block,
                           vl_error *error) {
    (void)self, (void)request, (void)error;
    memset(&lent[((uintptr_t)block->pointer - BASE) / CELL], false,
           (block->bytes + CELL - 1) / CELL);
    return VL_OK;
}

static const vl_allocator_ops lender = {
    .allocate = lend, .deallocate = take_back, .capabilities = VL_CAP_THREADS};

static int end_of_chunk(int start) {
    int end = start;
    while (end < CELLS && model.chunk[end] == model.chunk[start]) end++;
    return end;
}

static int drop_if_idle(int start) {
    const int cells = end_of_chunk(start) - start;
    if (!model.chunk[start] || memchr(&model.used[start], true, (size_t)cells)) return 0;
    memset(&model.chunk[start], 0, (size_t)cells * sizeof(int));
    return cells;
}

static int drop_idle_chunks(void) {
    int cells = 0;
    for (int start = 0, end = 0; start < CELLS; start = end) {
        end = end_of_chunk(start);
        cells += drop_if_idle(start);
    }
    return cells;
}

static int add_chunk(int cells) {
    if (model.policy.granule)
        cells = (int)vl_round_up((uint64_t)cells, (uint64_t)model.policy.granule);
    for (int start = 0; start < CELLS; start = end_of_chunk(start)) {
        if (model.chunk[start] || end_of_chunk(start) - start < cells) continue;
        model.chunks++;
        for (int i = 0; i < cells; i++) model.chunk[start + i] = model.chunks;
        return start;
    }
    return -1;
}

static bool is_free(int cell) {
    return cell >= 0 && cell < CELLS && model.chunk[cell] && !model.used[cell];
}

static bool are_one_hole(int a, int b) {
    return is_free(a) && is_free(b) && (model.policy.granule || model.chunk[a] == model.chunk[b]);
}

static int end_of_hole(int start) {
    int end = start + 1;
    while (are_one_hole(end - 1, end)) end++;
    return end;
}

static int best_hole(int cells) {
    int best = -1, best_size = CELLS + 1;
    for (int start = 0, size = 0; start < CELLS; start += size) {
        size = end_of_hole(start) - start;
        if (is_free(start) && size >= cells && size < best_size) best = start, best_size = size;
    }
    return best;
}

static int grow(int cells) {
    const policy *rules = &model.policy;
    const bool huge = rules->largest_cached && cells > rules->largest_cached;
    const int usual = model.grown ? rules->later_chunk : rules->first_chunk;
    const int wanted = huge || cells > usual ? cells : usual;
    if (rules->frees_before_growing) drop_idle_chunks();
    int start = add_chunk(wanted);
    if (start < 0) drop_idle_chunks(), start = add_chunk(wanted);
    if (start < 0) start = add_chunk(cells);
    model.grown |= start >= 0 && !huge;
    while (are_one_hole(start - 1, start)) start--;
    return start;
}

static int model_take(int cells) {
    int start = best_hole(cells);
    if (start < 0 && (start = grow(cells)) < 0) return -1;
    if (model.policy.from_high_end) start = end_of_hole(start) - cells;
    memset(&model.used[start], true, (size_t)cells);
    return start;
}

static void model_give(int start, int cells) {
    memset(&model.used[start], false, (size_t)cells);
    if (model.policy.frees_when_idle) drop_idle_chunks();
    if (model.policy.largest_cached && cells > model.policy.largest_cached) drop_if_idle(start);
}

static void expect_stats(vl_allocator subject) {
    vl_allocator_stats stats;
    uint64_t in_use = 0, reserved = 0;
    for (int i = 0; i < CELLS; i++) in_use += model.used[i], reserved += model.chunk[i] != 0;
    assert_int_equal(subject.ops->stats(subject.self, 0, &stats), VL_OK);
    assert_int_equal(stats.in_use_bytes, in_use * CELL);
    assert_int_equal(stats.reserved_bytes, reserved * CELL);
}

/* Returns how many requests were refused. */
static int compare(vl_allocator subject, uint64_t seed) {
    vl_request request = {.kind = model.policy.kind};
    vl_block live[MOST_LIVE] = {0};
    uint64_t base = 0, released = 0;
    int refused = 0;
    for (int step = 1; step <= STEPS; step++) {
        vl_block *slot = &live[vl_random(&seed) % MOST_LIVE];
        const int cells = 1 + (int)(vl_random(&seed) % (2U << vl_random(&seed) % 9));
        if (slot->pointer) {
            model_give((int)(((uintptr_t)slot->pointer - base) / CELL), (int)(slot->bytes / CELL));
            assert_int_equal(vl_deallocate(subject, &request, slot, NULL), VL_OK);
            *slot = (vl_block){0};
        } else {
            const int start = model_take(cells);
            request.bytes = (size_t)cells * CELL - vl_random(&seed) % 256;
            assert_int_equal(vl_allocate(subject, &request, slot, NULL),
                             start < 0 ? VL_ERR_OOM : VL_OK);
            if (!base)
                base =
                    model.policy.granule ? (uintptr_t)slot->pointer - (uint64_t)start * CELL : BASE;
            if (start >= 0)
                assert_int_equal((uintptr_t)slot->pointer, base + (uint64_t)start * CELL);
            refused += start < 0;
        }
        if (step % 97 == 0) {
            assert_int_equal(vl_release(subject, &released, NULL), VL_OK);
            assert_int_equal(released, (uint64_t)drop_idle_chunks() * CELL);
        }
        expect_stats(subject);
    }
    for (int i = 0; i < MOST_LIVE; i++) vl_deallocate(subject, &request, &live[i], NULL);
    return refused;
}

static void hold_to_model(const vl_allocator_ops *ops, const char *const *options, policy rules) {
    const vl_allocator_config config = {.options = options,
                                        .source.ops = rules.granule ? NULL : &lender};
    int refused = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        vl_allocator subject;
        memset(&model, 0, sizeof model);
        model.policy = rules;
        assert_int_equal(vl_allocator_create(ops, &config, &subject, NULL), VL_OK);
        refused += compare(subject, seed);
        vl_allocator_destroy(&subject);
        assert_null(memchr(lent, true, sizeof lent));
    }
    assert_true(refused > 0); /* or the paths for a full source were never taken */
}

TEST(auto_growth_follows_the_model) {
    const vl_allocator_ops *ops = vl_auto_growth_ops();
    const char *chunks = "chunk_size=4194304";
    policy rules = {.from_high_end = true};
    hold_to_model(ops, NULL, rules);
    rules.first_chunk = rules.later_chunk = 64;
    hold_to_model(ops, OPTIONS(chunks), rules);
    hold_to_model(vl_stream_safe_ops(), OPTIONS(chunks), rules);
    rules.frees_before_growing = true;
    hold_to_model(ops, OPTIONS(chunks, "free_when_no_cache_hit=1"), rules);
    rules.frees_when_idle = true;
    hold_to_model(ops, OPTIONS(chunks, "free_when_no_cache_hit=1", "free_idle_chunk=1"), rules);
}

TEST(arenas_follow_the_model) {
    const char *const *sizes =
        OPTIONS("initial_gpu_memory_in_mb=16", "reallocate_gpu_memory_in_mb=4");
    const policy of_device = {VL_MEMORY_DEVICE, 256, 64, .largest_cached = 256};
    hold_to_model(vl_arena_ops(), sizes, of_device);
    hold_to_model(vl_thread_local_ops(), sizes, of_device);
    hold_to_model(vl_host_arena_ops(), OPTIONS("host_memory_bytes=268435456"),
                  (policy){VL_MEMORY_HOST, 128, 128, .largest_cached = 128});
    hold_to_model(vl_pinned_arena_ops(), OPTIONS("host_memory_bytes=2147483648"),
                  (policy){VL_MEMORY_PINNED, 64, 64, .largest_cached = 64});
}

TEST(mapping_follows_the_model) {
    policy rules = {.granule = VL_PAGE_BYTES / CELL, .from_high_end = true};
    hold_to_model(vl_virtual_memory_ops(), NULL, rules);
    rules.frees_when_idle = true;
    hold_to_model(vl_virtual_memory_ops(), OPTIONS("free_idle_chunk=true"), rules);
}

TEST(an_aligned_block_is_the_first_that_its_source_allows) {
    uint64_t seed = 1;
    vl_allocator subject;
    assert_int_equal(
        vl_aligned_create(&(vl_allocator_config){.source.ops = &lender}, 2, &subject, NULL), VL_OK);
    for (int step = 0; step < STEPS; step++) {
        const size_t occupied = vl_random(&seed) % 100;
        const vl_request request = {.bytes = 1 + vl_random(&seed) % VL_MIB,
                                    .alignment = (size_t)2 << vl_random(&seed) % 23};
        const uint64_t first = BASE + occupied * CELL,
                       expected = vl_round_up(first, request.alignment);
        vl_block block;
        memset(lent, true, occupied);
        assert_int_equal(vl_allocate(subject, &request, &block, NULL), VL_OK);
        assert_int_equal((uintptr_t)block.pointer, expected);
        assert_int_equal(block.bytes, request.bytes + request.alignment - (expected - first));
        assert_int_equal(vl_deallocate(subject, &request, &block, NULL), VL_OK);
        memset(lent, false, occupied);
        assert_null(memchr(lent, true, sizeof lent));
    }
    vl_allocator_destroy(&subject);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(auto_growth_follows_the_model), cmocka_unit_test(arenas_follow_the_model),
        cmocka_unit_test(mapping_follows_the_model),
        cmocka_unit_test(an_aligned_block_is_the_first_that_its_source_allows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
