/* The rules of any allocator, as far as they can be seen in ordinary host memory, which the ledger
 * does not follow. */
#include "fixture.h"

#include "subjects/boundary.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LIVE = 64, ALIGNMENT = 16 };

typedef struct host_block {
    unsigned char *start;
    size_t bytes;
} host_block;

static vl_status allocate(void *argument) {
    host_block *wanted = argument;
    wanted->start = adapter.CPURawAlloc(wanted->bytes);
    return VL_OK;
}

/* An exception counts as null here, since adapter.no_unwind is about that. */
static host_block try_host(size_t bytes) {
    host_block wanted = {NULL, bytes};
    vl_error unused;
    load_subject();
    call_catching(allocate, &wanted, &unused);
    return wanted;
}

static host_block allocate_host(size_t bytes) {
    const host_block taken = try_host(bytes);
    EXPECT(taken.start, "CPURawAlloc(%s) gave null", size_text(bytes));
    return taken;
}

static void expect_filled(host_block taken, size_t byte) {
    for (size_t i = 0; i < taken.bytes; i++)
        EXPECT(taken.start[i] == (unsigned char)byte,
               "byte %zu of a live host block of %s was changed", i, size_text(taken.bytes));
}

static void usable(void) {
    static const size_t sizes[] = {
        1, 255, 256, 257, 513, VL_MIB - 1, VL_MIB + 1, 2 * VL_MIB - 1, 2 * VL_MIB + 1};
    host_block blocks[VL_COUNT(sizes)];
    for (size_t i = 0; i < VL_COUNT(sizes); i++) {
        blocks[i] = allocate_host(sizes[i]);
        memset(blocks[i].start, (int)i + 1, sizes[i]);
    }
    for (size_t i = 0; i < VL_COUNT(sizes); i++) expect_filled(blocks[i], i + 1);
    for (size_t i = 0; i < VL_COUNT(sizes); i++) adapter.CPURawDelete(blocks[i].start);
}

static void churn_host(void (*on_allocation)(const host_block *blocks, size_t index)) {
    host_block blocks[LIVE] = {0};
    for (unsigned turn = 0; turn < 2000; turn++) {
        const size_t index = random_below(LIVE);
        expect_filled(blocks[index], index);
        if (blocks[index].start) adapter.CPURawDelete(blocks[index].start);
        blocks[index] = allocate_host(random_size(15));
        if (on_allocation) on_allocation(blocks, index);
        memset(blocks[index].start, (int)index, blocks[index].bytes);
    }
}

static void expect_disjoint(const host_block *blocks, size_t index) {
    const uintptr_t start = (uintptr_t)blocks[index].start;
    for (size_t i = 0; i < LIVE; i++) {
        const uintptr_t other = (uintptr_t)blocks[i].start;
        EXPECT(i == index || start + blocks[index].bytes <= other ||
                   other + blocks[i].bytes <= start,
               "two live host blocks overlap");
    }
}

static void expect_aligned(const host_block *blocks, size_t index) {
    EXPECT((uintptr_t)blocks[index].start % ALIGNMENT == 0,
           "the host block at %p is not aligned to %d bytes, as malloc's are",
           (void *)blocks[index].start, ALIGNMENT);
}

static void stable(void) { churn_host(NULL); }
static void disjoint(void) { churn_host(expect_disjoint); }
static void aligned(void) { churn_host(expect_aligned); }

static uint64_t resident_bytes(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file || !fgets(line, sizeof line, file)) UNEXERCISED("cannot read /proc/self/statm");
    fclose(file);
    return strtoull(line + strcspn(line, " "), NULL, 10) * (uint64_t)getpagesize();
}

/* A leak would come to 450 MiB, which is more than a sanitizer keeps in quarantine. */
static void bounded(void) {
    uint64_t early = 0;
    for (int round = 1; round <= 1000; round++) {
        const host_block taken = allocate_host(VL_MIB / 2);
        for (size_t i = 0; i < taken.bytes; i += 4 * VL_KIB) taken.start[i] = 1;
        adapter.CPURawDelete(taken.start);
        if (round == 100) early = resident_bytes();
    }
    EXPECT(resident_bytes() < early + 400 * VL_MIB,
           "900 more pairs of 512 KiB grew the process by %llu MiB",
           (unsigned long long)((resident_bytes() - early) / VL_MIB));
}

static void null_and_zero(void) {
    const host_block live = allocate_host(100), empty = try_host(0);
    memset(live.start, 7, live.bytes);
    EXPECT(empty.start != live.start, "zero bytes gave the address of a live block");
    adapter.CPURawDelete(empty.start);
    adapter.CPURawDelete(NULL);
    expect_filled(live, 7);
}

static void no_wrap(void) {
    static const size_t below[] = {
        0, 1, 255, 256, 511, 4095, 2 * VL_MIB - 1, 16 * VL_MIB - 1, SIZE_MAX / 2};
    const host_block warm = allocate_host(100);
    adapter.CPURawDelete(warm.start);
    for (size_t i = 0; i < VL_COUNT(below); i++)
        EXPECT(!try_host(SIZE_MAX - below[i]).start, "CPURawAlloc(%s) gave a block",
               size_text(SIZE_MAX - below[i]));
    allocate_host(100);
}

static void over_4gib(void) {
    const host_block taken = try_host(4 * VL_GIB + 256);
    if (!taken.start) UNSUPPORTED("the host has no room for 4 GiB");
    for (uintptr_t at = (uintptr_t)taken.start; at < (uintptr_t)taken.start + taken.bytes;
         at += 64 * VL_MIB)
        EXPECT(!msync((void *)(at - at % (uintptr_t)getpagesize()), 1, MS_ASYNC),
               "a host block of over 4 GiB is not all there");
    taken.start[taken.bytes - 1] = 1;
}

const test_case host_cases[] = {
    {"alloc.basic.usable", MUST, ALWAYS, usable, "All of a host block can be written and read."},
    {"alloc.basic.stable", MUST, ALWAYS, stable,
     "Only its owner changes a host block, whatever the order of frees."},
    {"alloc.basic.bounded", MUST, ALWAYS, bounded,
     "Repeating one pattern reaches a steady footprint."},
    {"alloc.free.null", MUST, ALWAYS, null_and_zero, "Zero bytes and a free of null harm nothing."},
    {"alloc.align.base", MUST, ALWAYS, aligned, "A host block is aligned as malloc's are."},
    {"alloc.overlap.none", MUST, ALWAYS, disjoint, "Live host blocks are disjoint."},
    {"alloc.huge.no_wrap", MUST, ALWAYS, no_wrap,
     "A size that no host has gives null, and never wraps into a small one."},
    {"alloc.huge.over_4gib", MUST, ALWAYS, over_4gib, "Sizes have 64 bits."},
    {0}};
