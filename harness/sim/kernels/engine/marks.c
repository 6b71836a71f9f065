/* Which bytes of a window a kernel has read and written. Most kernels use whole sectors, whose
 * marks are few enough to cost no time at the end of a launch. */
#include "engine.h"

enum { MOST_USES_KEPT = 1 << 16 };

static size_t words_for(const window *of, uint32_t unit) { return of->high / unit / 64 + 1; }

uint8_t *new_marks(window *used, bool written) {
    return used->marks[written] = zeroed(words_for(used, 1) * sizeof(uint64_t));
}

void free_marks(window *of) {
    for (int written = 0; written < 2; written++) {
        free(of->marks[written]);
        free(of->sectors[written]);
        of->marks[written] = NULL;
        of->sectors[written] = NULL;
    }
}

static uint64_t *sectors_of(window *used, bool written) {
    if (!used->sectors[written])
        used->sectors[written] = zeroed(words_for(used, SECTOR_BYTES) * sizeof(uint64_t));
    return used->sectors[written];
}

/* Where some bytes are uncomputed, reads look for earlier writes among the marks of bytes alone. */
void mark_bytes(window *used, bool written, uint32_t offset, uint32_t bytes) {
    if ((offset | bytes) % SECTOR_BYTES == 0 && !(written && used->given.unknown)) {
        set_bits(sectors_of(used, written), offset / SECTOR_BYTES, bytes / SECTOR_BYTES);
        return;
    }
    uint64_t *words = (uint64_t *)marks_of(used, written);
    for (uint32_t done = 0; done < bytes; done += 64)
        set_bits(words, offset + done, (uint32_t)vl_min(bytes - done, 64));
}

bool may_be_unknown(window *in, uint32_t offset, uint32_t bytes) {
    const uint8_t *written = in->marks[true];
    unsigned doubt = 0;
    for (uint32_t at = offset / 8; at * 8 < offset + bytes; at++)
        doubt |= in->given.unknown[at] & ~(written ? written[at] : 0U);
    return doubt;
}

static void add_words(uint64_t *to, const uint64_t *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (from[i]) to[i] |= from[i];
    }
}

void add_marks(window *to, const window *from) {
    to->has_atomics |= from->has_atomics;
    for (int written = 0; written < 2; written++) {
        if (from->marks[written])
            add_words((uint64_t *)marks_of(to, written), (const uint64_t *)from->marks[written],
                      words_for(to, 1));
        if (from->sectors[written])
            add_words(sectors_of(to, written), from->sectors[written], words_for(to, SECTOR_BYTES));
    }
}

uint64_t count_marked_bytes(const window *of) {
    uint64_t count = 0;
    for (int written = 0; written < 2; written++) {
        const uint64_t *bytes = (const uint64_t *)of->marks[written],
                       *sectors = of->sectors[written];
        for (size_t i = 0; bytes && i < words_for(of, 1); i++)
            count += (uint64_t)__builtin_popcountll(bytes[i]);
        for (size_t i = 0; sectors && i < words_for(of, SECTOR_BYTES); i++)
            count += SECTOR_BYTES * (uint64_t)__builtin_popcountll(sectors[i]);
    }
    return count;
}

/* The first place from `at` whose mark is `wanted`, or `end`. */
static uint64_t next_mark(const uint64_t *marks, uint64_t at, uint64_t end, bool wanted) {
    for (; at < end; at = (at | 63) + 1) {
        const uint64_t word = (wanted ? marks[at / 64] : ~marks[at / 64]) >> at % 64;
        if (word) return vl_min(at + (uint64_t)__builtin_ctzll(word), end);
    }
    return end;
}

static void report_stripes(grid *all, const window *of, const vl_stripes *where, bool written) {
    footprint *used = all->used;
    if (!where->rows) return;
    all->launch->services->touched(all->launch->state, &of->given, where, written);
    const bool may_have_changed =
        of->given.is_shared && (all->program->needs_order || of->has_atomics);
    used->is_whole &= used->uses.count < MOST_USES_KEPT && !of->given.unknown && !may_have_changed;
    if (!used->is_whole) return;
    if (!used->windows.count ||
        used->windows.items[used->windows.count - 1].address != of->given.address)
        *APPEND(used->windows) = of->given;
    *APPEND(used->uses) =
        (use){used->windows.count - 1, *where, written, written || of->has_atomics};
}

void report_marks(grid *all, window *of, bool written) {
    const uint64_t *sectors = of->sectors[written], sector_count = of->high / SECTOR_BYTES;
    uint8_t *bytes = of->marks[written];
    for (uint64_t at = 0;
         bytes && sectors && (at = next_mark(sectors, at, sector_count, true)) < sector_count;) {
        const uint64_t first = at;
        at = next_mark(sectors, at, sector_count, false);
        memset(bytes + first * SECTOR_BYTES / 8, 0xff, (at - first) * SECTOR_BYTES / 8);
    }
    const uint64_t *marks = bytes ? (const uint64_t *)bytes : sectors;
    const uint64_t unit = bytes ? 1 : SECTOR_BYTES, end = of->high / unit;
    vl_stripes kept = {0};
    for (uint64_t at = 0; marks && (at = next_mark(marks, at, end, true)) < end;) {
        const uint64_t address = of->base + at * unit,
                       length = (next_mark(marks, at, end, false) - at) * unit;
        at += length / unit;
        if (kept.rows == 1 && length == kept.bytes) kept.pitch = address - kept.address;
        if (length == kept.bytes && address == kept.address + kept.rows * kept.pitch) {
            kept.rows++;
            continue;
        }
        report_stripes(all, of, &kept, written);
        kept = (vl_stripes){address, length, 0, 1};
    }
    report_stripes(all, of, &kept, written);
}
