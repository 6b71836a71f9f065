/* What the parts of the decoder share. */
#ifndef VL_PTX_DECODER_H
#define VL_PTX_DECODER_H

#include "lexer.h"
#include "program.h"

typedef enum name_kind {
    NAME_REGISTER,
    NAME_LOCAL,
    NAME_SHARED,
    NAME_ARGUMENT,
    NAME_TABLE
} name_kind;

/* A name that a function declares. */
typedef struct local_name {
    text name;
    name_kind kind;
    uint32_t first;    /* a value, an offset in its space, or the index of a table */
    uint32_t bytes;    /* of a variable */
    uint32_t range;    /* 8 for %r<8>, and 0 for a name with no number */
    uint32_t elements; /* of a vector register */
    struct local_name *hidden, *previous; /* with the same name; and in the same function */
    uint32_t scope;
} local_name;

typedef struct label {
    uint32_t scope, position;
    struct label *other; /* with the same name */
} label;

typedef struct label_use {
    text name;
    uint32_t scope, place; /* an instruction, or an entry of a jump table */
    bool is_in_table;
} label_use;

/* One operand, as it was written. */
typedef struct operand_group {
    slot values[MOST_OPERANDS];
    unsigned count;
    bool is_address, is_pair;
} operand_group;

typedef struct decoder {
    lexer in;
    vl_image *image;
    program *made;
    arena memory;
    uint32_t *place_of; /* for each of the image's symbols, 1 more than its index or address here */
    uint32_t shared_end, dynamic_alignment;
    slot recent_immediates[256];
    bool has_all_targets; /* of calls through pointers */

    /* Of the function that is being read. */
    uint32_t function, scope, frame_end;
    const unit *unit;
    name_map names, labels;
    local_name *last_name;
    LIST(uint32_t) scope_parents;
    LIST(label_use) label_uses;
    const char *file;
    uint32_t line;
    const char *lack; /* something in this instruction that we cannot run */
    operand_group groups[MOST_GROUPS];
} decoder;

/* functions.c */
uint32_t function_index(decoder *from, const symbol *callee);
void add_indirect_targets(decoder *from);
uint32_t place_shared(decoder *from, uint64_t bytes, uint32_t alignment);

/* operands.c */
slot new_value(decoder *from, value made);
slot new_register(decoder *from, bool is_wide);
slot immediate(decoder *from, uint64_t number);
const local_name *find_local_name(const decoder *from, text name, uint32_t *index);
/* Literals take the type. An address sets the instruction's offset, and may set its space. */
void read_operand(decoder *from, instruction *of, data_type type, operand_group *found);

/* statements.c */
void read_instruction(decoder *from);
/* Each of the values is a group by itself, and the first is the result. */
instruction *emit(decoder *from, instruction shape, unsigned count, const slot *values);

#endif
