/* Version 1 of the plan file, as docs/reference/executable.md describes it. */
#include "json.h"
#include "layout.h"

#include <float.h>
#include <string.h>

typedef struct loaded_plan {
    vl_plan plan; /* first, as this is what the caller holds */
    arena memory;
} loaded_plan;

typedef struct number_type {
    const char *name;
    uint32_t bytes;
    int64_t least, most; /* both 0 for floating point */
} number_type;

#define TYPE_KEYS "i8 u8 i16 u16 i32 u32 i64 u64 f32 f64"
static const number_type number_types[] = {{"i8", 1, INT8_MIN, INT8_MAX},
                                           {"u8", 1, 0, UINT8_MAX},
                                           {"i16", 2, INT16_MIN, INT16_MAX},
                                           {"u16", 2, 0, UINT16_MAX},
                                           {"i32", 4, INT32_MIN, INT32_MAX},
                                           {"u32", 4, 0, UINT32_MAX},
                                           {"i64", 8, -JSON_MOST, JSON_MOST},
                                           {"u64", 8, 0, JSON_MOST},
                                           {"f32", 4, 0, 0},
                                           {"f64", 8, 0, 0},
                                           {NULL, 0, 0, 0}};

#define MEMBER(key) json_member(&at, key)

static int32_t read_number(node at) { return (int32_t)json_integer(at, 0, INT32_MAX); }
static uint32_t read_unsigned_or_zero(node at) {
    return (uint32_t)json_integer_or(at, 0, UINT32_MAX, 0);
}

static uint64_t read_bits(node at, const number_type *type) {
    uint64_t bits = 0;
    if (type->most) return (uint64_t)json_integer(at, type->least, type->most);
    const double wide = json_number(at);
    const float narrow = (float)wide;
    if (type->bytes == sizeof narrow && (narrow > FLT_MAX || narrow < -FLT_MAX))
        json_reject(at, "it is too large for an f32");
    memcpy(&bits, type->bytes == sizeof narrow ? (const void *)&narrow : &wide, type->bytes);
    return bits;
}

/* The type that is one of the object's keys, if any is. */
static const number_type *find_type(node at) {
    const number_type *found = NULL;
    for (const number_type *type = number_types; type->name; type++) {
        if (!MEMBER(type->name).value) continue;
        if (found) json_reject(at, "it has both %s and %s; keep one", found->name, type->name);
        found = type;
    }
    return found;
}

static vl_shape_index read_index(node at) {
    vl_shape_index index = {.length = at.value ? (uint32_t)json_array(at, VL_MAX_TUPLE_DEPTH) : 0};
    JSON_EACH(element, at) index.path[element.position] = read_number(element);
    return index;
}

static vl_allocation read_allocation(node at) {
    static const char *const spaces[] = {"device", "pinned", NULL};
    vl_allocation made = {0};
    if (!json_object(at, NULL)) return made;
    made.role = (vl_role)json_choice(MEMBER("role"), role_names);
    const bool is_parameter = made.role == VL_ROLE_PARAMETER;
    json_object(at, is_parameter ? "role bytes space parameter index" : "role bytes space");
    made.bytes = json_integer(MEMBER("bytes"), 0, JSON_MOST);
    if (MEMBER("space").value) made.space = (vl_memory_kind)json_choice(MEMBER("space"), spaces);
    if (is_parameter) made.parameter = read_number(MEMBER("parameter"));
    made.index = read_index(MEMBER("index"));
    return made;
}

static void read_content(node at, const number_type *type, vl_constant *made) {
    size_t count = 0;
    unsigned char *content = json_list(at, type->bytes, &count);
    JSON_EACH(element, at) {
        const uint64_t bits = read_bits(element, type);
        memcpy(content + element.position * type->bytes, &bits, type->bytes);
    }
    made->content = content;
    made->bytes = count * type->bytes;
}

static vl_constant read_constant(node at) {
    vl_constant made = {0};
    if (!json_object(at, "symbol allocation file " TYPE_KEYS)) return made;
    made.symbol = json_text(MEMBER("symbol"));
    made.allocation = (int32_t)json_integer_or(MEMBER("allocation"), VL_NO_ALLOCATION, INT32_MAX,
                                               VL_NO_ALLOCATION);
    const number_type *type = find_type(at);
    if (type && MEMBER("file").value)
        json_reject(at, "it has both file and %s; keep one", type->name);
    if (type) read_content(MEMBER(type->name), type, &made);
    if (MEMBER("file").value) made.content = json_file(MEMBER("file"), &made.bytes);
    return made;
}

static vl_alias read_alias(node at) {
    static const char *const kinds[] = {"", "may", "must", NULL};
    vl_alias made = {0};
    if (!at.value || !json_object(at, "kind parameter index")) return made;
    made.kind = (vl_alias_kind)json_choice(MEMBER("kind"), kinds);
    made.parameter = read_number(MEMBER("parameter"));
    made.index = read_index(MEMBER("index"));
    return made;
}

static vl_output read_output(node at) {
    vl_output made = {0};
    if (!json_object(at, "index allocation bytes passthrough alias")) return made;
    made.index = read_index(MEMBER("index"));
    made.bytes = json_integer_or(MEMBER("bytes"), 0, JSON_MOST, 0);
    made.info.allocation = read_number(MEMBER("allocation"));
    made.info.passthrough = MEMBER("passthrough").value && json_boolean(MEMBER("passthrough"));
    made.info.alias = read_alias(MEMBER("alias"));
    return made;
}

static vl_slice read_slice(node at, const vl_plan *plan) {
    vl_slice made = {0};
    if (!json_object(at, "allocation offset bytes")) return made;
    made.allocation = read_number(MEMBER("allocation"));
    made.offset = json_integer_or(MEMBER("offset"), 0, JSON_MOST, 0);
    /* An allocation that is not there, or an offset past its end, is left for validation. */
    const bool exists = (size_t)made.allocation < plan->allocation_count;
    const int64_t rest = exists ? plan->allocations[made.allocation].bytes - made.offset : 0;
    made.bytes = json_integer_or(MEMBER("bytes"), 0, JSON_MOST, rest > 0 ? rest : 0);
    return made;
}

static vl_scalar read_scalar(node at) {
    const number_type *type = json_object(at, TYPE_KEYS) ? find_type(at) : NULL;
    if (type) return (vl_scalar){read_bits(MEMBER(type->name), type), type->bytes};
    json_reject(at, "it needs a type and a value, as in {\"u32\": 7}");
    return (vl_scalar){0};
}

/* Sets a list of the plan, and its count, from an array. */
#define READ_LIST(array, type, list, count, read)                                                  \
    do {                                                                                           \
        const node elements = array;                                                               \
        type *items = json_list(elements, sizeof(type), &(count));                                 \
        JSON_EACH(element, elements) items[element.position] = read;                               \
        (list) = items;                                                                            \
    } while (0)

static void read_extents(node at, uint32_t *extents) {
    if (!json_array(at, 3)) json_reject(at, "it needs one, two or three numbers");
    JSON_EACH(element, at)
    extents[element.position] = (uint32_t)json_integer(element, 1, INT32_MAX);
}

static vl_launch read_launch(node at) {
    vl_launch made = {.name = json_text(MEMBER("kernel"))};
    read_extents(MEMBER("grid"), made.grid);
    read_extents(MEMBER("block"), made.block);
    made.shared_bytes = read_unsigned_or_zero(MEMBER("shared_bytes"));
    if (MEMBER("scalars").value)
        READ_LIST(MEMBER("scalars"), vl_scalar, made.scalars, made.scalar_count,
                  read_scalar(element));
    return made;
}

static vl_thunk_code read_function(node at, const vl_named_code *functions) {
    const char *name = json_text(at);
    for (; functions && functions->name; functions++) {
        if (!strcmp(functions->name, name)) return functions->code;
    }
    json_reject(at, "the program has no function '%.80s'; pass one to vl_plan_load()", name);
    return (vl_thunk_code){0};
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth
static vl_thunk read_thunk(node at, const vl_plan *plan, const vl_named_code *functions) {
    static const char *const keys[] = {
        [VL_THUNK_KERNEL] = "kind label stream slices kernel grid block shared_bytes scalars",
        [VL_THUNK_COPY] = "kind label stream slices",
        [VL_THUNK_MEMSET] = "kind label stream slices value",
        [VL_THUNK_WAIT] = "kind label stream waits_for",
        [VL_THUNK_SEQUENCE] = "kind label thunks",
        [VL_THUNK_CALLBACK] = "kind label stream slices function",
        [VL_THUNK_CUSTOM] = "kind label stream slices function"};
    vl_thunk made = {0};
    if (!json_object(at, NULL)) return made;
    made.kind = (vl_thunk_kind)json_choice(MEMBER("kind"), thunk_names);
    if (!json_object(at, keys[made.kind])) return made;
    if (MEMBER("label").value) made.label = json_text(MEMBER("label"));
    made.stream = read_unsigned_or_zero(MEMBER("stream"));
    made.value = (uint8_t)json_integer_or(MEMBER("value"), 0, UINT8_MAX, 0);
    if (MEMBER("slices").value)
        READ_LIST(MEMBER("slices"), vl_slice, made.slices, made.slice_count,
                  read_slice(element, plan));
    if (made.kind == VL_THUNK_KERNEL) made.kernel = read_launch(at);
    if (made.kind == VL_THUNK_WAIT)
        made.waits_for = (uint32_t)json_integer(MEMBER("waits_for"), 0, UINT32_MAX);
    if (made.kind == VL_THUNK_SEQUENCE)
        READ_LIST(MEMBER("thunks"), vl_thunk, made.thunks, made.thunk_count,
                  read_thunk(element, plan, functions));
    if (made.kind == VL_THUNK_CALLBACK || made.kind == VL_THUNK_CUSTOM)
        made.code = read_function(MEMBER("function"), functions);
    return made;
}

static void read_capability(node at, vl_plan *plan) {
    if (json_array(at, 2) != 2) json_reject(at, "it needs a major and a minor, as in [9, 0]");
    JSON_EACH(element, at) * (element.position ? &plan->minor : &plan->major) =
        read_number(element);
}

static void read_code(node at, vl_plan *plan) {
    size_t bytes = 0;
    if (MEMBER("ptx").value && MEMBER("ptx_file").value)
        json_reject(at, "it has both ptx and ptx_file; keep one");
    if (MEMBER("ptx").value) plan->ptx = json_text(MEMBER("ptx"));
    if (MEMBER("ptx_file").value) plan->ptx = json_file(MEMBER("ptx_file"), &bytes);
    /* nvcc's own files may end with a zero. */
    if (bytes && plan->ptx && strlen(plan->ptx) + 1 < bytes)
        json_reject(MEMBER("ptx_file"), "it is not UTF-8 text; a cubin goes in binary_file");
    if (plan->ptx && !strncmp(plan->ptx, "\xEF\xBB\xBF", 3)) plan->ptx += 3;
    if (!MEMBER("binary_file").value) return;
    plan->binary = json_file(MEMBER("binary_file"), &plan->binary_bytes);
    if (!plan->binary_bytes)
        json_reject(MEMBER("binary_file"), "the file is empty; build it again");
}

static void read_plan(node at, const vl_named_code *functions, vl_plan *plan) {
    if (!json_object(at, NULL)) return;
    /* This comes first, as a later version may have keys that this one lacks. */
    const int64_t version = json_integer(MEMBER("vramlab_plan"), 1, INT32_MAX);
    if (version > 1)
        note_failure(
            at.file->of, VL_ERR_UNSUPPORTED,
            "%s is a plan of version %d, and this library reads version 1; upgrade vramlab",
            at.file->path, (int)version);
    if (!json_object(at, "vramlab_plan name compute_capability ptx ptx_file binary_file "
                         "allocations constants outputs thunks"))
        return;
    plan->name = json_text(MEMBER("name"));
    read_capability(MEMBER("compute_capability"), plan);
    read_code(at, plan);
    READ_LIST(MEMBER("allocations"), vl_allocation, plan->allocations, plan->allocation_count,
              read_allocation(element));
    if (MEMBER("constants").value)
        READ_LIST(MEMBER("constants"), vl_constant, plan->constants, plan->constant_count,
                  read_constant(element));
    if (MEMBER("outputs").value)
        READ_LIST(MEMBER("outputs"), vl_output, plan->outputs, plan->output_count,
                  read_output(element));
    READ_LIST(MEMBER("thunks"), vl_thunk, plan->thunks, plan->thunk_count,
              read_thunk(element, plan, functions));
}

vl_status vl_plan_load(const char *path, const vl_named_code *functions, vl_plan **plan,
                       vl_error *error) {
    first_error of = {0}, validation = {0};
    arena memory = {0};
    document file = {.path = path, .in = &memory, .of = &of};
    loaded_plan *loaded = arena_allocate(&memory, 1, sizeof *loaded, &of);
    if (!loaded) return conclude(&of, error);
    read_plan(json_open(&file), functions, &loaded->plan);
    json_close(&file);
    if (is_ok(&of) && !is_valid_plan(&loaded->plan, &validation))
        note_failure(&of, validation.status, "%s: %s", path, validation.error.message);
    loaded->memory = memory;
    if (is_ok(&of))
        *plan = &loaded->plan;
    else
        arena_free(memory);
    return conclude(&of, error);
}

void vl_plan_free(vl_plan *plan) {
    if (plan) arena_free(((loaded_plan *)plan)->memory);
}
