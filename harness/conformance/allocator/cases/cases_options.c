/* The subject under other values of its own options and environment variables. */
#include "base/size.h"
#include "conformance/allocator/fault_sweep.h"
#include "conformance/allocator/interleave.h"
#include "conformance/allocator/options.h"
#include "conformance/allocator/slabs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNKNOWN_SIZE = 1000000, UNKNOWN_COUNT = 8, MOST_IN_SLAB = 300 };

typedef struct variation {
    const setting *varied;
    const char *value;
    uint64_t number; /* the value, if it is one */
} variation;

/* No request runs out of memory, since the option may be how long the subject then waits. */
static void use_varied_subject(uint64_t number) {
    static const uint64_t usual[] = {1, 257, 4096, 5000, 70 * VL_KIB, VL_MIB + 1, 3 * VL_MIB};
    const uint64_t beside[] = {number - 1, number, number + 1, number / 2, number / 256 * 256};
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < VL_COUNT(usual); i++) try_sound_block(usual[i]);
        for (size_t i = 0; number > 512 && number < 64 * VL_MIB && i < VL_COUNT(beside); i++)
            try_sound_block(beside[i]);
        free_every_other();
    }
    /* An odd slab has its trouble at its end. */
    for (uint64_t bytes = 4096; bytes <= VL_MIB && number > 1; bytes *= 16) {
        free_all_blocks();
        use_up_slab(bytes, MOST_IN_SLAB);
    }
    free_every_other();
    release();
    expect_all_intact();
}

static bool serves_tested_kind(void) {
    const step asked = {.operation = ALLOCATE, .request = request_for(1000)};
    if (perform(asked) != VL_OK) return true;
    const vl_resource *holder = holder_of((uintptr_t)fixture.last.block.pointer);
    const bool is_same = holder && (holder->device < 0) == (tested_kind == VL_MEMORY_PINNED);
    perform((step){.operation = FREE, .request = asked.request, .block = fixture.last.block});
    return is_same;
}

static void try_variation(const void *argument) {
    const variation *now = argument;
    const uint64_t number = now->number;
    const char *assignment = text_of("%s=%s", now->varied->name, now->value);
    set_activity(now->varied->is_variable ? "with %s in its environment" : "with --option %s",
                 assignment);
    tolerate(DELIBERATE_DEATH);
    if (now->varied->is_variable) setenv(now->varied->name, now->value, true);
    start_cuda();
    override_option(now->varied->is_variable ? NULL : assignment);
    move_to_session();
    begin_counting_resources();
    /* A small power of two may be the alignment that the user asks for. */
    const bool may_be_alignment = number < subject.ops.base_alignment && !(number & (number - 1));
    expected_alignment = may_be_alignment && !now->varied->is_choice ? vl_max(number, 1) : 0;
    fixture.uses_reported_sizes = true;
    fixture.after_step = expect_no_rejected_free;
    if (!try_create()) return;
    /* A switch may choose another kind of memory, or that some is kept for good. */
    if (number > 1 || serves_tested_kind()) use_varied_subject(number);
    destroy();
    if (number > 1) expect_all_given_back();
}

static bool is_switch(const char *value) {
    return !strcmp(value, "true") || !strcmp(value, "false");
}

static void vary_number(const setting *varied, vl_size given, bool to_extremes, bool isolated) {
    const uint64_t usual = given.bytes && given.bytes < CARD_BYTES ? given.bytes
                           : varied->seems_count                   ? UNKNOWN_COUNT
                                                                   : UNKNOWN_SIZE;
    const uint64_t awkward[] = {usual + 1, usual - 1, usual + usual / 8 + (usual > 1024 ? 128 : 2)};
    const uint64_t extreme[] = {0, 1, usual / 256 | 3};
    for (size_t i = 0; i < VL_COUNT(awkward); i++) {
        char value[24];
        const uint64_t number = to_extremes ? extreme[i] : awkward[i];
        snprintf(value, sizeof value, "%" PRIu64, number);
        if (to_extremes || number > 1)
            run_trial(try_variation, &(variation){varied, value, number}, isolated);
    }
}

/* Returns whether it has any values to try. */
static bool vary(const setting *varied, bool to_extremes) {
    const bool isolated = varied->is_variable || is_process_wide();
    vl_size given = {0};
    if (varied->is_choice || is_switch(varied->value)) {
        const char *other = varied->value[0] == 't' ? "0" : "1";
        if (!to_extremes)
            run_trial(try_variation,
                      &(variation){varied, varied->is_choice ? varied->value : other, 0}, isolated);
        return !to_extremes;
    }
    const bool is_fraction = varied->value[0] && strchr(varied->value, '.') &&
                             !varied->value[strspn(varied->value, "0123456789.")];
    if (is_fraction) {
        const char *other =
            to_extremes ? "0" : text_of("%.9f", strtod(varied->value, NULL) * 0.7654321);
        run_trial(try_variation, &(variation){varied, strdupa(other), to_extremes ? 0 : 3},
                  isolated);
        return true;
    }
    if (varied->value[0] &&
        (vl_size_parse(varied->value, &given, &(vl_error){0}) != VL_OK || given.share))
        return false; /* a text, for which nothing is awkward that the subject would take */
    vary_number(varied, given, to_extremes, isolated);
    return true;
}

static void vary_all(bool to_extremes) {
    const setting *all = settings_of_subject();
    char names[512] = "";
    /* A library may read a variable as it loads, so those come before this process loads it. */
    for (int variables = 1; variables >= 0; variables--) {
        for (const setting *next = all; next->name[0]; next++) {
            if (next->is_variable != variables || !vary(next, to_extremes)) continue;
            const size_t length = strlen(names);
            snprintf(names + length, sizeof names - length, " %s%s%s", next->name,
                     next->is_choice ? "=" : "", next->is_choice ? next->value : "");
        }
    }
    if (!names[0]) UNSUPPORTED("not declared: any option or variable that can be varied");
    conclude("pass", "it was varied in%s", names);
}

static void awkward(void) { vary_all(false); }
static void extreme(void) { vary_all(true); }

const test_case option_cases[] = {
    {"alloc.option.awkward", MUST, MAIN_KIND_ONLY, awkward,
     "An odd value of an option or environment variable, near its default, is refused or gives "
     "sound blocks."},
    {"alloc.option.extreme", SHOULD, MAIN_KIND_ONLY, extreme,
     "A value of 0, of 1 or far below the default is refused or gives sound blocks."},
    {0}};
