/* Decodes a kernel and the functions that it calls: their declarations, scopes and labels. */
#include "decoder.h"

#include <stdio.h>

enum { MOST_REGISTERS_DECLARED = 1 << 20, MOST_SHARED_BYTES = 1 << 20 };

static function *current(const decoder *from) {
    return &from->made->functions.items[from->function];
}

uint32_t function_index(decoder *from, const symbol *callee) {
    if (!from->place_of[callee->index]) {
        APPEND(from->made->functions)->symbol = callee;
        from->place_of[callee->index] = (uint32_t)from->made->functions.count;
    }
    return from->place_of[callee->index] - 1;
}

/* Any kernel of the module may have made the pointer, with a mov of the function's name. */
static void find_addresses_taken(const vl_image *image, const symbol *within) {
    lexer in = {.origin = within->body};
    bool is_in_mov = false;
    size_t depth = 0;
    seek(&in, within->body);
    do {
        depth += at_mark(&in, '{');
        depth -= at_mark(&in, '}');
        is_in_mov = !at_mark(&in, ';') && (is_in_mov || text_is(in.token, "mov"));
        symbol *named = is_in_mov ? resolve_name(image, within->unit, in.token) : NULL;
        if (named) named->address_taken = true;
        seek(&in, in.next);
    } while (depth && in.kind != TOKEN_END);
}

void add_indirect_targets(decoder *from) {
    vl_image *image = from->image;
    if (from->has_all_targets) return;
    EACH(each, image->symbols) {
        if (!image->knows_addresses_taken && (*each)->body) find_addresses_taken(image, *each);
    }
    image->knows_addresses_taken = from->has_all_targets = true;
    EACH(each, image->symbols) {
        if ((*each)->address_taken && (*each)->public.kind == VL_SYMBOL_FUNCTION)
            function_index(from, *each);
    }
}

uint32_t place_shared(decoder *from, uint64_t bytes, uint32_t alignment) {
    const uint64_t start = vl_round_up(from->shared_end, alignment);
    if (vl_add(start, bytes) > MOST_SHARED_BYTES)
        malformed(&from->in, "shared memory is too large");
    from->shared_end = (uint32_t)(start + bytes);
    return (uint32_t)start;
}

static frame_part place_local(decoder *from, const declaration *declared) {
    const uint64_t start = vl_round_up(from->frame_end, declared->alignment);
    if (vl_add(start, declared->bytes) > MOST_LOCAL_BYTES)
        malformed(&from->in, "local memory is too large");
    from->frame_end = (uint32_t)(start + declared->bytes);
    current(from)->frame_bytes =
        (uint32_t)vl_max(current(from)->frame_bytes, vl_round_up(from->frame_end, 32));
    return (frame_part){(uint32_t)start, (uint32_t)declared->bytes};
}

static void add_name(decoder *from, local_name made) {
    local_name *added = arena_take(&from->memory, sizeof *added);
    *added = made;
    added->scope = from->scope;
    added->hidden = map_find(&from->names, made.name);
    added->previous = from->last_name;
    map_set(&from->names, made.name, from->last_name = added);
}

static frame_part add_local(decoder *from, const declaration *declared) {
    const frame_part placed = place_local(from, declared);
    add_name(from, (local_name){declared->name, NAME_LOCAL, placed.offset, .bytes = placed.bytes});
    return placed;
}

static void add_registers(decoder *from, const declaration *declared) {
    local_name made = {declared->name, NAME_REGISTER, (uint32_t)from->made->values.count,
                       .elements = declared->vector * (declared->type == B128 ? 2 : 1)};
    if (take_mark(&from->in, '<')) {
        made.range = (uint32_t)read_count(&from->in, MOST_REGISTERS_DECLARED);
        expect_mark(&from->in, '>');
    }
    for (uint64_t i = 0; i < vl_max(made.range, 1) * made.elements; i++)
        new_value(from, (value){VALUE_REGISTER, bits_of(declared->type) >= 64, declared->type, 0});
    add_name(from, made);
}

static void read_declaration(decoder *from, text space_name) {
    declaration declared;
    read_declared_type(&from->in, &declared);
    do {
        read_declared_name(&from->in, &declared);
        if (text_is(space_name, "reg"))
            add_registers(from, &declared);
        else if (text_is(space_name, "shared"))
            add_name(from,
                     (local_name){declared.name, NAME_SHARED,
                                  .first = place_shared(from, declared.bytes, declared.alignment)});
        else
            add_local(from, &declared);
    } while (take_mark(&from->in, ','));
    expect_mark(&from->in, ';');
}

/* Code that was inlined from the toolkit's headers keeps the line of its caller. */
static void read_location(decoder *from) {
    lexer *in = &from->in;
    const char *end = strchrnul(in->token.start, '\n');
    const bool is_inlined =
        memmem(in->token.start, (size_t)(end - in->token.start), "inlined_at", 10);
    const uint64_t number = read_count(in, UINT32_MAX);
    const uint32_t line = (uint32_t)strtoul(in->token.start, NULL, 10);
    EACH(file, from->unit->files) {
        if (file->number != number || !line || (is_inlined && strstr(file->path, "/include/")))
            continue;
        from->file = file->path;
        from->line = line;
    }
    seek(in, end);
}

static void read_body_directive(decoder *from) {
    const text word = take_token(&from->in);
    if (text_is(word, "loc"))
        read_location(from);
    else if (is_among(word, "reg local param shared"))
        read_declaration(from, word);
    else if (text_is(word, "pragma"))
        skip_statement(&from->in);
    else if (text_is(word, "file"))
        skip_line(&from->in);
    else if (is_among(word, "global const extern"))
        unsupported(&from->in, "variables that are declared inside a function");
    else
        malformed(&from->in, "'.%.*s' is no directive", (int)vl_min(word.length, 40), word.start);
}

static void read_jump_table(decoder *from, text name) {
    program *made = from->made;
    const size_t table = made->jump_tables.count;
    add_name(from, (local_name){name, NAME_TABLE, .first = (uint32_t)table});
    APPEND(made->jump_tables);
    do {
        *APPEND(from->label_uses) = (label_use){expect_name(&from->in), from->scope,
                                                (uint32_t)made->jump_tables.count, true};
        APPEND(made->jump_tables);
        made->jump_tables.items[table]++;
    } while (take_mark(&from->in, ','));
    expect_mark(&from->in, ';');
}

static bool take_label(decoder *from) {
    lexer *in = &from->in;
    if (in->kind != TOKEN_NAME || in->next[strspn(in->next, " \t")] != ':') return false;
    const text name = take_token(in);
    take_token(in);
    if (take_directive(in, "branchtargets")) {
        read_jump_table(from, name);
    } else if (take_directive(in, "callprototype") || take_directive(in, "calltargets")) {
        skip_statement(in);
    } else {
        label *added = arena_take(&from->memory, sizeof *added);
        *added = (label){from->scope, (uint32_t)from->made->instructions.count,
                         map_find(&from->labels, name)};
        map_set(&from->labels, name, added);
    }
    return true;
}

static const label *find_label(const decoder *from, const label_use *use) {
    for (uint32_t scope = use->scope; scope; scope = from->scope_parents.items[scope]) {
        for (const label *each = map_find(&from->labels, use->name); each; each = each->other) {
            if (each->scope == scope) return each;
        }
    }
    return NULL;
}

static void resolve_labels(decoder *from) {
    program *made = from->made;
    EACH(use, from->label_uses) {
        const label *found = find_label(from, use);
        if (!found)
            malformed(&from->in, "there is no label '%.*s'", (int)vl_min(use->name.length, 40),
                      use->name.start);
        *(use->is_in_table ? &made->jump_tables.items[use->place]
                           : &made->instructions.items[use->place].target) = found->position;
        made->instructions.items[found->position].is_label = true;
    }
}

/* The map holds no nulls, so a name that has gone stays there as one that matches nothing. */
static void close_scope(decoder *from) {
    static local_name gone = {.scope = UINT32_MAX};
    for (; from->last_name && from->last_name->scope == from->scope;
         from->last_name = from->last_name->previous)
        map_set(&from->names, from->last_name->name,
                from->last_name->hidden ? from->last_name->hidden : &gone);
    from->scope = from->scope_parents.items[from->scope];
}

static void read_body(decoder *from) {
    lexer *in = &from->in;
    do {
        if (take_mark(in, '{')) {
            *APPEND(from->scope_parents) = from->scope;
            from->scope = (uint32_t)from->scope_parents.count - 1;
        } else if (take_mark(in, '}')) {
            close_scope(from);
        } else if (in->kind == TOKEN_DIRECTIVE) {
            read_body_directive(from);
        } else if (!take_mark(in, ';') && !take_label(from)) {
            read_instruction(from);
        }
    } while (from->scope);
    emit(from, (instruction){.op = from->function ? OP_RET : OP_EXIT}, 0, NULL);
    resolve_labels(from);
}

static void read_parameters(decoder *from, bool are_results) {
    lexer *in = &from->in;
    const vl_symbol *own = &current(from)->symbol->public;
    if (!take_mark(in, '(')) return;
    for (size_t i = 0; !take_mark(in, ')'); i++) {
        declaration declared;
        if (i) expect_mark(in, ',');
        if (!take_directive(in, "param") || (i && are_results))
            unsupported(in, "functions whose parameters are registers");
        read_declared_type(in, &declared);
        read_declared_name(in, &declared);
        if (own->kind == VL_SYMBOL_KERNEL && i < own->parameter_count)
            add_name(from, (local_name){declared.name, NAME_ARGUMENT,
                                        .first = own->parameters[i].offset});
        else if (are_results)
            current(from)->result = add_local(from, &declared);
        else
            *APPEND(current(from)->parameters) = add_local(from, &declared);
    }
}

static void forget_function(decoder *from) {
    free(from->names.entries);
    free(from->labels.entries);
    from->names = from->labels = (name_map){0};
    from->scope_parents.count = from->label_uses.count = from->scope = from->frame_end = 0;
    from->last_name = NULL;
    from->file = NULL;
    arena_clear(&from->memory);
}

static void read_function(decoder *from) {
    const symbol *source = current(from)->symbol;
    current(from)->entry = (uint32_t)from->made->instructions.count;
    from->unit = source->unit;
    from->in.origin = source->unit->ptx;
    APPEND(from->scope_parents);
    seek(&from->in, source->signature);
    read_parameters(from, true);
    expect_name(&from->in);
    read_parameters(from, false);
    seek(&from->in, source->body);
    read_body(from);
    current(from)->end = (uint32_t)from->made->instructions.count;
    forget_function(from);
}

static void add_fixed_values(decoder *from) {
    new_value(from, (value){.kind = VALUE_IMMEDIATE, .is_wide = true});
    for (int i = FIXED_SINK; i < FIXED_COUNT; i++)
        new_register(from, i == FIXED_SINK || i == FIXED_FRAME);
}

static bool try_to_read(decoder *from) {
    if (setjmp(from->in.on_error)) return false;
    add_fixed_values(from);
    for (; from->function < from->made->functions.count; from->function++) {
        if (current(from)->symbol->body) read_function(from);
    }
    return true;
}

static void decode(vl_image *image, const symbol *kernel, program *made) {
    decoder *from = zeroed(sizeof *from);
    from->image = image;
    from->made = made;
    from->place_of = zeroed(image->symbols.count * sizeof *from->place_of);
    from->shared_end = RESERVED_SHARED_BYTES;
    from->dynamic_alignment = 16;
    function_index(from, kernel);
    if (!try_to_read(from)) {
        made->is_malformed = from->in.is_malformed;
        made->code.obstacle = memcpy(made->problem, from->in.problem, sizeof made->problem);
    }
    made->dynamic_shared_start = (uint32_t)vl_round_up(from->shared_end, from->dynamic_alignment);
    made->code.shared_bytes = from->shared_end - RESERVED_SHARED_BYTES;
    made->code.local_bytes = made->functions.items[0].frame_bytes;
    forget_function(from);
    FREE_LIST(from->scope_parents);
    FREE_LIST(from->label_uses);
    free(from->place_of);
    free(from);
}

/* For all that is known of it, it may use any of its module's variables. */
static void describe_unknown_code(const vl_image *image, program *made) {
    made->variables.count = 0;
    EACH(each, image->symbols) {
        if ((*each)->public.kind == VL_SYMBOL_VARIABLE &&
            map_find(&image->names, text_of((*each)->public.name)) == *each)
            *APPEND(made->variables) = &(*each)->public;
    }
    made->code.imports = image->imports;
}

/* If it is skipped, so are the kernels that it would have launched. */
static void allow_for_children(const vl_image *image, program *made) {
    bool launches = false;
    EACH(each, made->functions) {
        launches |=
            !each->symbol->body && is_among(runtime_function_named(each->symbol->public.name),
                                            "LaunchDevice LaunchDeviceV2");
    }
    if (!launches) return;
    EACH(each, image->symbols) {
        if ((*each)->public.kind == VL_SYMBOL_VARIABLE && (*each)->unit && !(*each)->is_external)
            *APPEND(made->variables) = &(*each)->public;
    }
    made->code.imports = image->imports;
}

program *build_program(vl_image *image, const symbol *kernel) {
    program *made = zeroed(sizeof *made);
    made->code.shared_bytes = kernel->public.compiled_shared;
    made->code.local_bytes = kernel->public.compiled_stack;
    if (kernel->body)
        decode(image, kernel, made);
    else
        made->code.obstacle = "it has no PTX (build it with PTX, as nvcc does by default and with "
                              "-arch=sm_90, or add -lineinfo)";
    if (made->code.obstacle)
        describe_unknown_code(image, made);
    else
        allow_for_children(image, made);
    made->code.variables = made->variables.items;
    made->code.variable_count = made->variables.count;
    return made;
}

void free_program(program *freed) {
    if (!freed) return;
    EACH(each, freed->functions) {
        FREE_LIST(each->parameters);
        FREE_LIST(each->registers);
    }
    EACH(each, freed->calls) FREE_LIST(each->arguments);
    FREE_LIST(freed->instructions);
    FREE_LIST(freed->hoisted);
    FREE_LIST(freed->operands);
    FREE_LIST(freed->values);
    FREE_LIST(freed->functions);
    FREE_LIST(freed->calls);
    FREE_LIST(freed->jump_tables);
    FREE_LIST(freed->variables);
    FREE_LIST(freed->constants);
    FREE_LIST(freed->store_origins);
    arena_clear(&freed->memory);
    free(freed);
}
