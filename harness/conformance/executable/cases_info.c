/* Output info: deriving, comparing and encoding it. */
#include "fixture.h"

typedef struct encoding {
    unsigned char bytes[1024];
    size_t size;
} encoding;

/* The suite's own, as the subject's is under test. */
static bool same_index(const vl_shape_index *a, const vl_shape_index *b) {
    return a->length == b->length && !memcmp(a->path, b->path, a->length * sizeof *a->path);
}

static const char *difference(const vl_output_info *a, const vl_output_info *b) {
    if (a->allocation != b->allocation) return "allocation";
    if (a->passthrough != b->passthrough) return "passthrough";
    if (a->alias.kind != b->alias.kind) return "alias kind";
    if (a->alias.kind && a->alias.parameter != b->alias.parameter) return "alias parameter";
    return a->alias.kind && !same_index(&a->alias.index, &b->alias.index) ? "alias path" : NULL;
}

static void derive(void) {
    const vl_value table = {false, {4, 0, 16}}, computed = {false, {2, 0, BLOCK}},
                   parameter = {true, {1, 0, BLOCK}};
    vl_output_sources sources[] = {{ROOT, &table, 1},
                                   {AT(0), &parameter, 1},
                                   {AT(1), &computed, 1},
                                   {AT(1, 0), &parameter, 1}};
    const vl_alias_entry aliases[] = {{AT(1, 0), {VL_ALIAS_MAY, 0, ROOT}},
                                      {AT(1), {VL_ALIAS_MUST, 3, AT(2, 5)}}};
    const vl_output_info wanted[] = {
        {4, false, {0}}, {1, true, {0}}, {2, false, aliases[1].alias}, {1, true, aliases[0].alias}};
    vl_output outputs[VL_COUNT(sources)];
    answer got = {0};
    start_cuda();
    memset(outputs, 1, sizeof outputs);
    got.status = ops.derive_outputs(EACH_OF(sources), EACH_OF(aliases), outputs, &got.error);
    expect_status(&got, VL_OK, "deriving from one value each");
    for (size_t i = 0; i < VL_COUNT(sources); i++) {
        const char *wrong = difference(&outputs[i].info, &wanted[i]);
        EXPECT(same_index(&outputs[i].index, &sources[i].index), "output %zu has the wrong index",
               i);
        EXPECT(!wrong, "derived output %zu has the wrong %s", i, wrong);
    }
    sources[2] = (vl_output_sources){AT(1), (vl_value[]){computed, parameter}, 2};
    got.status = ops.derive_outputs(EACH_OF(sources), EACH_OF(aliases), outputs, &got.error);
    expect_status(&got, VL_ERR_UNSUPPORTED, "an output with two possible values");
    sources[2] = (vl_output_sources){AT(1), &(vl_value){false, {2, 256, 16}}, 1};
    got.status = ops.derive_outputs(EACH_OF(sources), EACH_OF(aliases), outputs, &got.error);
    expect_status(&got, VL_ERR_INVALID, "an output at an offset");
}

/* No two are equal, and many differ in one field only. */
static const vl_output_info samples[] = {
    {0, false, {0}},
    {42, false, {0}},
    {42, true, {0}},
    {42, false, {VL_ALIAS_MAY, 0, {0}}},
    {42, false, {VL_ALIAS_MUST, 0, {0}}},
    {42, false, {VL_ALIAS_MAY, 3, {0}}},
    {42, false, {VL_ALIAS_MAY, 3, {1, {0}}}},
    {42, false, {VL_ALIAS_MAY, 3, {3, {1, 2, 300}}}},
    {42, false, {VL_ALIAS_MAY, 3, {4, {1, 2, 300, 0}}}},
    {42, false, {VL_ALIAS_MAY, 3, {4, {1, 2, 300, 70000}}}},
    {42, true, {VL_ALIAS_MAY, 3, {4, {1, 2, 300, 70000}}}},
    {INT32_MAX, true, {VL_ALIAS_MUST, 3, {4, {1, 2, 300, 70000}}}}};

static answer try_encode(const vl_output_info *info, encoding *made) {
    answer got = {0};
    got.status = ops.encode_info(info, made->bytes, sizeof made->bytes, &made->size, &got.error);
    return got;
}

static encoding encode(const vl_output_info *info) {
    encoding made = {0};
    const answer got = try_encode(info, &made);
    expect_status(&got, VL_OK, "encoding sound output info");
    return made;
}

static answer try_decode(const encoding *from, vl_output_info *info) {
    answer got = {0};
    got.status = ops.decode_info(from->bytes, from->size, info, &got.error);
    return got;
}

static void round_trip(void) {
    start_cuda();
    for (size_t i = 0; i < VL_COUNT(samples); i++) {
        const encoding encoded = encode(&samples[i]);
        vl_output_info decoded = samples[VL_COUNT(samples) - 1 - i]; /* all must be overwritten */
        const answer got = try_decode(&encoded, &decoded);
        expect_status(&got, VL_OK, "decoding what it had encoded");
        const char *lost = difference(&decoded, &samples[i]);
        EXPECT(!lost, "encoding and decoding changed the %s", lost);
    }
}

static void equality(void) {
    start_cuda();
    for (size_t i = 0; i < VL_COUNT(samples); i++) {
        vl_output_info twin = samples[i];
        twin.alias.index.path[VL_MAX_TUPLE_DEPTH - 1] = 9; /* past its length */
        EXPECT(ops.info_equal(&samples[i], &twin), "equal infos are said to differ");
        for (size_t j = 0; j < VL_COUNT(samples); j++)
            EXPECT(i == j || !ops.info_equal(&samples[i], &samples[j]),
                   "infos that differ in their %s are said to be equal",
                   difference(&samples[i], &samples[j]));
    }
}

static const char *fault_in(const vl_output_info *info) {
    const vl_alias *alias = &info->alias;
    if (info->allocation < 0) return "a negative allocation";
    if (!alias->kind) return NULL;
    if (alias->kind != VL_ALIAS_MAY && alias->kind != VL_ALIAS_MUST) return "an unknown alias kind";
    if (alias->parameter < 0) return "a negative parameter";
    if (alias->index.length > VL_MAX_TUPLE_DEPTH) return "too long a path";
    for (uint32_t i = 0; i < alias->index.length; i++) {
        if (alias->index.path[i] < 0) return "a negative element in its path";
    }
    return NULL;
}

/* Whatever one byte is changed to, the info is refused or is still sound. */
static void corrupt(encoding encoded, size_t position) {
    for (unsigned value = 0; value <= UINT8_MAX; value++) {
        vl_output_info decoded = {0};
        encoded.bytes[position] = (unsigned char)value;
        const answer got = try_decode(&encoded, &decoded);
        if (got.status) expect_status(&got, VL_ERR_INVALID, "decoding corrupt bytes");
        EXPECT(got.status || !fault_in(&decoded), "it decoded an info with %s", fault_in(&decoded));
    }
}

/* The format is the subject's own, so the kind is found by changing it. */
static void expect_no_unset_kind(vl_output_info info) {
    const encoding may = encode(&info);
    info.alias.kind = VL_ALIAS_MUST;
    const encoding must = encode(&info);
    size_t differing = 0, position = 0;
    for (size_t i = 0; i < may.size; i++) {
        differing += may.bytes[i] != must.bytes[i];
        if (may.bytes[i] != must.bytes[i]) position = i;
    }
    if (may.size != must.size || differing != 1) return;
    /* The byte may hold other fields too, but the alias must not vanish and leave its path. */
    for (unsigned value = 0; value <= UINT8_MAX; value++) {
        encoding changed = may;
        changed.bytes[position] = (unsigned char)value;
        EXPECT(try_decode(&changed, &info).status || info.alias.kind,
               "it decoded an alias whose kind is unset, as no alias");
    }
}

/* It may be refused on the way in or on the way out. */
static void expect_refused(vl_output_info bad) {
    encoding encoded = {0};
    const char *what = text_of("an info with %s", fault_in(&bad));
    answer got = try_encode(&bad, &encoded);
    if (!got.status) got = try_decode(&encoded, &bad);
    expect_status(&got, VL_ERR_INVALID, what);
}

static void decode(void) {
    start_cuda();
    for (size_t i = 0; i < VL_COUNT(samples); i++) {
        encoding cut = encode(&samples[i]);
        for (size_t position = 0; position < cut.size; position++) corrupt(cut, position);
        while (cut.size) {
            cut.bytes[--cut.size] = 0;
            const answer got = try_decode(&cut, &(vl_output_info){0});
            expect_status(&got, VL_ERR_INVALID,
                          text_of("decoding input cut to %zu bytes", cut.size));
        }
    }
    expect_no_unset_kind((vl_output_info){42, false, {VL_ALIAS_MAY, 3, AT(1, 2)}});
    expect_refused((vl_output_info){-1, false, {0}});
    expect_refused((vl_output_info){1, false, {VL_ALIAS_MAY, -1, ROOT}});
    expect_refused((vl_output_info){1, false, {VL_ALIAS_MAY, 1, AT(2, -1)}});
}

const test_case info_cases[] = {
    {"exec.info.derive", MUST, ALWAYS, derive,
     "Output info follows from each output's one value and the alias table; an offset is INVALID."},
    {"exec.info.round_trip", MUST, ALWAYS, round_trip,
     "Encoding and decoding output info gives an equal value."},
    {"exec.info.equality", MUST, ALWAYS, equality,
     "Two infos are equal exactly when the allocation, the passthrough and the whole alias are."},
    {"exec.info.decode", MUST, ALWAYS, decode,
     "An unset or unknown alias kind, a negative index or truncated input is INVALID."},
    {0}};
