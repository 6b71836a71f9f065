/* The top level of PTX: its variables, and where its functions are. Bodies are read when needed. */
#include "lexer.h"

#include "sim/kernels/images/image.h"

#include <stdio.h>

enum { NEWEST_MAJOR_VERSION = 9 };

typedef struct reader {
    lexer in;
    vl_image *image;
    unit *unit;
    bool is_external, is_visible; /* of the declaration that is being read */
    bool is_too_new;
    LIST(vl_parameter) parameters;
} reader;

static symbol *declare(reader *from, text name, vl_symbol_kind kind) {
    symbol *made = new_symbol(from->image, name, kind);
    made->unit = from->unit;
    made->is_external = from->is_external;
    made->is_visible = from->is_visible;
    made->public.architecture = from->unit->architecture;
    return made;
}

static void publish(reader *from, symbol *made) {
    const text name = text_of(made->public.name);
    const symbol *earlier = map_find(&from->unit->names, name);
    if (earlier && !earlier->is_external && !made->is_external)
        malformed(&from->in, "'%.80s' is defined twice", name.start);
    if (!earlier || earlier->is_external) map_set(&from->unit->names, name, made);
}

/* Reads "name", "generic(name)" or either with "+ offset". */
static void read_address(reader *from, symbol *variable, unsigned first, unsigned bytes) {
    lexer *in = &from->in;
    text name = expect_name(in);
    if (text_is(name, "generic") && take_mark(in, '(')) {
        name = expect_name(in);
        expect_mark(in, ')');
    }
    const uint64_t addend = at_literal(in) ? read_literal(in).bits : 0;
    *APPEND(variable->addresses) =
        (named_address){name, {NULL, variable->initial.count, addend, first, bytes}};
}

static void read_element(reader *from, symbol *variable, data_type type) {
    lexer *in = &from->in;
    const unsigned bytes = bytes_of(type);
    uint64_t value = 0;
    if (bytes > sizeof value) unsupported(in, "initial values of 128 bits");
    if (in->kind == TOKEN_NAME) {
        read_address(from, variable, 0, bytes);
    } else if ((value = literal_as(read_literal(in), type)) && take_mark(in, '(')) {
        /* "0xff00(name)" is the second byte of an address. */
        read_address(from, variable, (unsigned)__builtin_ctzll(value) / 8, 1);
        expect_mark(in, ')');
        value = 0;
    }
    for (unsigned i = 0; i < bytes; i++) *APPEND(variable->initial) = (uint8_t)(value >> 8 * i);
}

static void read_initial_value(reader *from, symbol *variable, const declaration *declared) {
    lexer *in = &from->in;
    size_t depth = 0;
    bool is_nested = false;
    do {
        while (take_mark(in, '{')) is_nested |= ++depth > 1;
        if (!at_mark(in, '}')) read_element(from, variable, declared->type);
        while (depth && take_mark(in, '}')) depth--;
    } while (depth && take_mark(in, ','));
    if (depth) expect_mark(in, '}');
    vl_symbol *public = &variable->public;
    if (declared->is_unsized) public->bytes = variable->initial.count;
    if (variable->initial.count > public->bytes) malformed(in, "there are too many initial values");
    public->initial = variable->initial.items;
    public->initial_bytes = variable->initial.count;
    public->has_unknown_value = is_nested && public->initial_bytes < public->bytes; /* short rows */
}

static void read_variables(reader *from, text space) {
    lexer *in = &from->in;
    declaration declared;
    read_declared_type(in, &declared);
    do {
        read_declared_name(in, &declared);
        symbol *made = declare(from, declared.name,
                               text_is(space, "shared") ? VL_SYMBOL_SHARED : VL_SYMBOL_VARIABLE);
        made->alignment = declared.alignment;
        made->public.bytes = declared.is_unsized ? 0 : declared.bytes;
        made->public.managed = declared.managed;
        made->public.constant = text_is(space, "const");
        if (take_mark(in, '=')) read_initial_value(from, made, &declared);
        publish(from, made);
    } while (take_mark(in, ','));
    expect_mark(in, ';');
}

static void read_kernel_parameters(reader *from, vl_symbol *kernel) {
    lexer *in = &from->in;
    from->parameters.count = 0;
    while (take_directive(in, "param")) {
        declaration declared;
        read_declared_type(in, &declared);
        read_declared_name(in, &declared);
        const uint64_t offset = vl_round_up(kernel->bytes, declared.alignment);
        kernel->bytes = vl_add(offset, declared.bytes);
        if (kernel->bytes > VL_MOST_PARAMETER_BYTES) malformed(in, "the parameters are too large");
        *APPEND(from->parameters) = (vl_parameter){(uint32_t)offset, (uint32_t)declared.bytes};
        if (!take_mark(in, ',')) break;
    }
    expect_mark(in, ')');
    vl_parameter *kept = arena_take(&from->image->memory, from->parameters.count * sizeof *kept);
    EACH(each, from->parameters) kept[kernel->parameter_count++] = *each;
    kernel->parameters = kept;
}

static void read_sizes(lexer *in, uint32_t *sizes) {
    for (int i = 0; i < 3; i++)
        sizes[i] = i == 0 || take_mark(in, ',') ? (uint32_t)read_count(in, UINT32_MAX) : 1;
}

static void read_bounds(lexer *in, vl_symbol *kernel, bool is_exact) {
    uint32_t sizes[3];
    read_sizes(in, sizes);
    kernel->most_threads =
        (uint32_t)vl_min(vl_multiply((uint64_t)sizes[0] * sizes[1], sizes[2]), 1024);
    if (is_exact) memcpy(kernel->exact_block, sizes, sizeof sizes);
}

static void skip_parentheses(lexer *in) {
    if (!take_mark(in, '(')) return;
    while (!take_mark(in, ')')) take_token(in);
}

static void read_function(reader *from, bool is_kernel) {
    lexer *in = &from->in;
    if (take_directive(in, "attribute")) skip_parentheses(in);
    const char *signature = in->token.start;
    skip_parentheses(in);
    symbol *made =
        declare(from, expect_name(in), is_kernel ? VL_SYMBOL_KERNEL : VL_SYMBOL_FUNCTION);
    made->signature = signature;
    if (!is_kernel)
        skip_parentheses(in);
    else if (take_mark(in, '('))
        read_kernel_parameters(from, &made->public);
    while (!at_mark(in, '{') && !at_mark(in, ';')) {
        const bool is_exact = take_directive(in, "reqntid");
        if (is_exact || take_directive(in, "maxntid"))
            read_bounds(in, &made->public, is_exact);
        else if (take_directive(in, "reqnctapercluster"))
            read_sizes(in, made->public.exact_cluster);
        else if (take_directive(in, "pragma"))
            skip_statement(in);
        else if (in->kind == TOKEN_NAME) /* the next declaration, after one with no semicolon */
            expect_mark(in, '{');
        else
            take_token(in);
    }
    made->is_external = take_mark(in, ';');
    if (!made->is_external) {
        const char *body = in->token.start;
        skip_braces(in);
        /* The toolkit links in its own device runtime, which rests on the driver's. We have ours.
         */
        made->body =
            strncmp(made->public.name, DEVICE_RUNTIME_PREFIX, strlen(DEVICE_RUNTIME_PREFIX)) ? body
                                                                                             : NULL;
    }
    publish(from, made);
}

static void read_file_name(reader *from) {
    lexer *in = &from->in;
    const uint64_t number = read_count(in, UINT32_MAX);
    if (in->kind == TOKEN_STRING && in->token.length >= 2)
        *APPEND(from->unit->files) =
            (source_file){number, arena_copy(&from->image->memory,
                                             (text){in->token.start + 1, in->token.length - 2})};
    skip_line(in);
}

/* The second name stands for the first from now on. */
static void read_alias(reader *from) {
    const text name = expect_name(&from->in);
    expect_mark(&from->in, ',');
    symbol *meant = map_find(&from->unit->names, expect_name(&from->in));
    if (!meant) malformed(&from->in, "the alias is of nothing");
    map_set(&from->unit->names, name, meant);
    expect_mark(&from->in, ';');
}

static void read_directive(reader *from) {
    lexer *in = &from->in;
    from->is_external = take_directive(in, "extern");
    from->is_visible =
        take_directive(in, "visible") || take_directive(in, "weak") || take_directive(in, "common");
    if (in->kind != TOKEN_DIRECTIVE) malformed(in, "expected a directive");
    const text word = take_token(in);
    if (is_among(word, "entry func")) {
        read_function(from, text_is(word, "entry"));
    } else if (is_among(word, "global const shared")) {
        read_variables(from, word);
    } else if (text_is(word, "file")) {
        read_file_name(from);
    } else if (text_is(word, "alias")) {
        read_alias(from);
    } else if (text_is(word, "section")) {
        while (!at_mark(in, '{')) take_token(in);
        skip_braces(in);
    } else if (text_is(word, "pragma")) {
        skip_statement(in);
    } else if (text_is(word, "address_size")) {
        if (read_count(in, 64) != 64) malformed(in, "addresses must have 64 bits");
    } else {
        malformed(in, "'.%.*s' is no directive", (int)vl_min(word.length, 40), word.start);
    }
}

static void read_unit(reader *from) {
    lexer *in = &from->in;
    seek(in, in->origin);
    if (!take_directive(in, "version") || in->kind != TOKEN_NUMBER)
        malformed(in, "it must start with .version");
    from->is_too_new = strtol(take_token(in).start, NULL, 10) > NEWEST_MAJOR_VERSION;
    if (from->is_too_new) malformed(in, "its version is newer than the driver");
    if (!take_directive(in, "target")) malformed(in, "expected .target");
    do {
        const text target = expect_name(in);
        if (!strncmp(target.start, "sm_", 3))
            from->unit->architecture = (int)vl_min(strtoul(target.start + 3, NULL, 10), 10000);
    } while (take_mark(in, ','));
    while (in->kind != TOKEN_END) read_directive(from);
}

static bool try_to_read(reader *from) {
    if (setjmp(from->in.on_error)) return false;
    read_unit(from);
    return true;
}

vl_image_status add_ptx(vl_image *image, const char *ptx, bool is_plain) {
    unit *added = *APPEND(image->units) = arena_take(&image->memory, sizeof *added);
    *added = (unit){.ptx = ptx, .is_plain = is_plain};
    reader from = {.in.origin = ptx, .image = image, .unit = added};
    const size_t first = image->symbols.count;
    const bool is_read = try_to_read(&from);
    FREE_LIST(from.parameters);
    if (is_read) return VL_IMAGE_READ;
    for (size_t i = first; i < image->symbols.count; i++) { /* none of it can be trusted */
        image->symbols.items[i]->is_external = true;
        image->symbols.items[i]->body = NULL;
    }
    snprintf(image->error, sizeof image->error, "%s", from.in.problem);
    if (from.is_too_new) return VL_IMAGE_PTX_TOO_NEW;
    return from.in.is_malformed ? VL_IMAGE_INVALID_PTX : VL_IMAGE_BEYOND_US;
}
