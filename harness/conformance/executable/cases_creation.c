#include "fixture.h"

enum { FAR = 41 }; /* no count or size in these plans has these digits */

static answer expect_invalid(const test_plan *bad, const char *what) {
    const answer got = try_create_from(bad);
    expect_status(&got, VL_ERR_INVALID, text_of("a plan with %s", what));
    return got;
}

/* An item is named by its list, or by the number that is wrong in it. */
static void expect_named(const test_plan *bad, const char *what, const char *list, int64_t number) {
    const answer got = expect_invalid(bad, what);
    expect_in_message(&got,
                      (list && strcasestr(got.error.message, list)) ||
                          find_number(got.error.message, number),
                      text_of("the item, for a plan with %s", what));
}

static test_plan *with_temps(int count) {
    test_plan *made = new_test_plan();
    for (int i = 0; i < count; i++) add_allocation(made, VL_ROLE_TEMP, BLOCK);
    return made;
}

static void validates(void) {
    start_fixture();
    drop(run(create_from(new_test_plan()), NO_ARGUMENTS));
    test_plan *bad = new_test_plan();
    bad->plan.thunks = NULL;
    expect_named(bad, "no thunk list", "thunk", FAR);
    bad = new_test_plan();
    bad->plan.allocations = NULL;
    expect_named(bad, "no allocation table", "allocation", FAR);
    bad = with_temps(9);
    bad->allocations[7].role = VL_ROLE_NONE;
    expect_named(bad, "an allocation that has no role", NULL, 7);

    static const int32_t out_of_range[] = {9, FAR, -FAR};
    for (size_t i = 0; i < VL_COUNT(out_of_range); i++) {
        const int32_t index = out_of_range[i];
        bad = with_temps(9);
        add_probe(bad, 0, &(vl_slice){index, 0, 0}, 1);
        expect_named(bad, "a slice's allocation out of range", "slice", index);
        nest(bad, 1);
        expect_named(bad, "a nested slice's allocation out of range", "slice", index);
        bad = with_temps(9);
        *add_output(bad, ROOT, 0) = (vl_output){.info.allocation = index};
        expect_named(bad, "an output's allocation out of range", "output", index);
        bad = with_temps(9);
        add_constant(bad, "loose", 0, 16, 1);
        bad->constants[0].allocation = index;
        expect_named(bad, "a constant's allocation out of range", "constant", index);
    }
}

static void slices(void) {
    static const struct {
        int64_t offset, bytes;
        const char *fault;
    } rows[] = {{0, BLOCK, NULL},
                {BLOCK - 1, 1, NULL},
                {BLOCK, 0, NULL},
                {1, BLOCK, "a slice that ends one byte past its allocation"},
                {BLOCK + 1, 0, "a slice that starts past its allocation"},
                {-1, 1, "a slice at a negative offset"},
                {8, -1, "a slice of a negative size"},
                {INT64_MAX, 2, "a slice whose end wraps"},
                {2, INT64_MAX, "a slice whose end wraps"}};
    start_fixture();
    for (size_t i = 0; i < 2 * VL_COUNT(rows); i++) {
        test_plan *plan = with_temps(1);
        add_probe(plan, 0, (vl_slice[]){whole(plan, 0), {0, rows[i / 2].offset, rows[i / 2].bytes}},
                  2);
        if (i % 2) nest(plan, 1);
        if (rows[i / 2].fault)
            expect_invalid(plan, rows[i / 2].fault);
        else
            dispose_of(create_from(plan));
    }
}

static test_plan *with_an_alias(void) {
    test_plan *made = new_test_plan();
    add_parameter(made, 0, BLOCK);
    add_parameter(made, 1, BLOCK);
    made->allocations[add_parameter(made, 1, BLOCK)].index = AT(2);
    made->allocations[1].index = AT(1);
    add_allocation(made, VL_ROLE_LIVE_OUT, BLOCK);
    add_constant(made, "first", 16, 16, 1);
    add_alias(made, AT(0), 1, VL_ALIAS_MAY);
    return made;
}

static void aliases(void) {
    start_fixture();
    dispose_of(create_from(with_an_alias()));
    test_plan *bad = with_an_alias();
    bad->outputs[0].info.alias.parameter = 0;
    expect_invalid(bad, "an alias of another parameter than its allocation's");
    bad = with_an_alias();
    bad->outputs[0].info.alias.index = AT(2);
    expect_invalid(bad, "an alias of another shape index than its allocation's");
    bad = with_an_alias();
    add_alias(bad, AT(1), 3, VL_ALIAS_MAY);
    expect_invalid(bad, "an alias on a live-out");
    bad = with_an_alias();
    bad->outputs[0].bytes = BLOCK - 16;
    expect_invalid(bad, "an alias of another size than its parameter");
    bad = with_an_alias();
    add_alias(bad, AT(1), 1, VL_ALIAS_MUST);
    expect_invalid(bad, "two aliases of one parameter");
    bad = with_an_alias();
    add_constant(bad, "second", 0, 16, 2);
    bad->constants[1].allocation = bad->constants[0].allocation;
    expect_invalid(bad, "two constants for one allocation");
}

static char *writable(const char *text) {
    return memcpy(shared_with_children(strlen(text) + 1), text, strlen(text));
}

static test_plan *with_everything(void) {
    test_plan *made = new_test_plan();
    add_text(made);
    add_binary(made);
    made->plan.name = writable(made->plan.name);
    made->plan.ptx = writable(made->plan.ptx);
    const int32_t constant = add_constant(made, writable("own"), 64, 64, 0x21);
    const int32_t copy = add_allocation(made, VL_ROLE_LIVE_OUT, 64);
    add_output(made, ROOT, copy);
    add_stamp(made, 0, copy, 0x22)->kernel.name = writable("stamp");
    add_copy(made, 0, whole(made, constant), whole(made, copy))->label = writable("inner");
    nest(made, 1);
    return made;
}

/* The values stay harmless, so that a subject that still reads them is seen to, and does not crash.
 */
static void overwrite(test_plan *used) {
    const char *texts[] = {used->plan.name, used->plan.ptx, used->constants[0].symbol,
                           used->thunks[0].kernel.name, used->nested[0].label};
    for (size_t i = 0; i < VL_COUNT(texts); i++) *(char *)texts[i] = '_';
    memset((void *)used->plan.binary, 0, used->plan.binary_bytes);
    memset(used->contents, 0, sizeof used->contents);
    memset(used->slices, 0, sizeof used->slices);
    ((vl_scalar *)used->thunks[0].kernel.scalars)->bits = 0;
    used->allocations[1].bytes = used->outputs[0].bytes = 32;
    used->constants[0].bytes = 32;
    used->thunks[0].kernel.block[0] = used->nested[0].stream = used->plan.major = 1;
}

static void expect_same(bool same, const char *part) {
    EXPECT(same, "the executable's plan differs from what it was given, in %s", part);
}

static void expect_same_plan(const vl_plan *got, const vl_plan *given) {
    expect_same(!strcmp(got->name, given->name), "its name");
    expect_same(got->major == given->major && got->minor == given->minor, "its capability");
    expect_same(got->ptx && !strcmp(got->ptx, given->ptx), "its PTX");
    expect_same(got->binary_bytes == given->binary_bytes &&
                    !memcmp(got->binary, given->binary, given->binary_bytes),
                "its binary");
    expect_same(got->allocation_count == 2 && got->allocations[1].bytes == 64 &&
                    got->allocations[1].role == VL_ROLE_LIVE_OUT,
                "its allocations");
    expect_same(got->constant_count == 1 && got->constants->bytes == 64 &&
                    !strcmp(got->constants->symbol, given->constants->symbol) &&
                    !memcmp(got->constants->content, given->constants->content, 64),
                "its constants");
    expect_same(got->output_count == 1 && got->outputs->bytes == 64 &&
                    got->outputs->info.allocation == 1,
                "its outputs");
    expect_same(got->thunk_count == 2 && got->thunks[1].thunk_count == 1, "its thunks");
    const vl_launch *kernel = &got->thunks[0].kernel;
    const vl_thunk *inner = got->thunks[1].thunks;
    expect_same(!strcmp(kernel->name, "stamp") && kernel->block[0] == 64 &&
                    kernel->scalars->bits == 0x22,
                "its kernel thunk");
    expect_same(!strcmp(inner->label, "inner") && !inner->stream && inner->slices[1].bytes == 64,
                "its nested thunk");
}

static void immutable(void) {
    start_fixture();
    test_plan *given = with_everything();
    const test_plan *twin = with_everything();
    vl_executable *executable = create_from(given);
    EXPECT(!calls_made(VL_ALL_POINTS & ~VL_ONLY(HEAP)), "creation called CUDA");
    overwrite(given);
    expect_same_plan(ops.plan(executable), &twin->plan);
    expect_bytes(output_at(run(executable, NO_ARGUMENTS), ROOT).pointer, 64, 0x21, "the output");
    expect_same_plan(ops.plan(executable), &twin->plan);
}

static void code_size(void) {
    static const char *const forms[] = {"no code", "text alone", "a binary alone", "both"};
    start_fixture();
    for (unsigned form = 0; form < VL_COUNT(forms); form++) {
        test_plan *plan = with_temps(1);
        if (form & 1) add_text(plan);
        if (form & 2) add_binary(plan);
        add_constant(plan, "first", 48, 48, 1);
        add_constant(plan, "second", 80, 80, 2);
        add_constant(plan, "unmapped", 0, 16, 3);
        const long long wanted = form == 1 ? -1 : (long long)plan->plan.binary_bytes + 48 + 80;
        const long long got = ops.code_bytes(create_from(plan));
        EXPECT(got == wanted, "with %s the code size is %lld, not %lld", forms[form], got, wanted);
    }
}

const test_case creation_cases[] = {
    {"exec.create.validates", MUST, ALWAYS, validates,
     "A missing list, a missing role or an index out of range is INVALID, and names the item."},
    {"exec.create.slices", MUST, ALWAYS, slices,
     "Each slice must fit its allocation, which is checked without overflow."},
    {"exec.create.aliases", MUST, ALWAYS, aliases,
     "An alias has its allocation's parameter and size, and nothing has two aliases or two "
     "constants."},
    {"exec.create.immutable", MUST, ALWAYS, immutable,
     "Creation makes no CUDA call, and keeps a copy of the plan that never changes."},
    {"exec.create.code_size", MUST, ALWAYS, code_size,
     "The code size is the binary and the constant allocations, or -1 for text with no binary."},
    {0}};
