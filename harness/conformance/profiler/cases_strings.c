/* The table of strings, and the map of annotations. */
#include "fixture.h"

static vl_strings *strings;
static vl_annotations *annotations;

static void create_strings(void) {
    NEED(strings_create);
    strings = ops.strings_create(&test_heap);
    EXPECT(strings, "strings_create gave NULL");
}

static const char *intern(const char *text, uint64_t limit) {
    return ops.strings_intern(strings, text, limit);
}

static void identity(void) {
    char given[] = "first";
    create_strings();
    const char *first = intern(given, 0);
    given[0] = '#';
    SAME_TEXT(intern("", 0), "");
    SAME(ops.strings_count(strings), 1);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 100000; i++) {
            const char *text = text_of("a name that is long enough to fill several words %d", i);
            SAME_TEXT(intern(text, 0), text);
        }
    }
    SAME(ops.strings_count(strings), 100001);
    EXPECT(intern("first", 0) == first && !heap_has_freed(first) && !strcmp(first, "first"),
           "the first string moved or changed as the table grew");
    ops.strings_destroy(strings);
    SAME(heap_now().live, 0);
}

static void string_limit(void) {
    create_strings();
    const char *first = intern("a", 2);
    SAME_TEXT(intern("b", 2), "b");
    SAME_TEXT(intern("c", 2), "");
    EXPECT(intern("a", 2) == first, "at the limit, a string that it holds was refused");
    SAME(ops.strings_count(strings), 2);
    SAME_TEXT(intern("c", 3), "c");
    SAME_TEXT(intern("d", 0), "d");
    ops.strings_clear(strings);
    SAME(ops.strings_count(strings), 0);
    SAME_TEXT(intern("e", 2), "e");
}

static void create_annotations(uint64_t limit) {
    NEED(annotations_create);
    annotations = ops.annotations_create(&test_heap, 2, limit);
    EXPECT(annotations, "annotations_create gave NULL");
}

static const char *add(uint32_t device, uint32_t id, const char *annotation, const char *range,
                       int64_t scope) {
    return ops.annotations_add(annotations, device, id, &(vl_annotation){annotation, range, scope});
}

static void expect_found(uint32_t device, uint32_t id, const char *annotation, const char *range,
                         int64_t scope) {
    const vl_annotation found = ops.annotations_find(annotations, device, id);
    set_activity("looking up id %u on device %u", id, device);
    SAME_TEXT(found.annotation, annotation);
    SAME_TEXT(found.nvtx_range, range);
    SAME(found.scope_id, scope);
    set_activity("%s", "");
}

static void lookup(void) {
    char given[] = "forward";
    create_annotations(0);
    const char *stored = add(0, 7, given, "layer", 0x100000003);
    given[0] = '#';
    SAME_TEXT(stored, "forward");
    add(1, 7, "backward", "loss", 4);
    add(1, 8, "", "range alone", 5);
    expect_found(0, 7, "forward", "layer", 0x100000003);
    expect_found(1, 7, "backward", "loss", 4);
    expect_found(1, 8, "", "range alone", 5);
    expect_found(0, 8, "", "", 0);
    ops.annotations_destroy(annotations);
    SAME(heap_now().live, 0);
}

static void ignored(void) {
    create_annotations(0);
    SAME_TEXT(add(0, 1, "", "", 3), "");
    expect_found(0, 1, "", "", 0);
    SAME_TEXT(add(2, 2, "beyond", "", 3), "");
    SAME_TEXT(add(UINT32_MAX, 2, "beyond", "", 3), "");
    expect_found(2, 2, "", "", 0);
    add(0, 1, "first", "one", 4);
    add(0, 1, "second", "two", 5);
    expect_found(0, 1, "first", "one", 4);
}

static void annotation_limit(void) {
    create_annotations(2);
    add(0, 1, "a", "x", 1);
    add(0, 2, "b", "y", 2);
    SAME_TEXT(add(0, 3, "c", "", 3), "");
    add(0, 4, "a", "y", 4);
    add(0, 5, "a", "z", 5);
    add(1, 6, "c", "z", 6);
    expect_found(0, 2, "b", "y", 2);
    expect_found(0, 3, "", "", 0);
    expect_found(0, 4, "a", "y", 4);
    expect_found(0, 5, "", "", 0);
    expect_found(1, 6, "c", "z", 6);
}

const test_case string_cases[] = {
    {"prof.dedupe.identity", MUST, ALWAYS, identity,
     "Equal strings share one stored copy, which never moves; an empty one is not stored."},
    {"prof.dedupe.limit", MUST, ALWAYS, string_limit,
     "At a call's limit a new string gives empty, and a known one is still found."},
    {"prof.annot.lookup", MUST, ALWAYS, lookup,
     "An annotation is found by its device and correlation id together, and a miss is empty."},
    {"prof.annot.ignored", MUST, ALWAYS, ignored,
     "An empty annotation or an unknown device stores nothing, and a key's first entry stays."},
    {"prof.annot.limit", MUST, ALWAYS, annotation_limit,
     "Each device holds at most the limit of distinct annotations, and of NVTX ranges; known ones "
     "can still be added."},
    {0}};
