/* PTX as tokens, and the declarations that both a module and a function's body have. */
#ifndef VL_PTX_LEXER_H
#define VL_PTX_LEXER_H

#include "types.h"

#include "sim/kernels/api.h"
#include "sim/kernels/support.h"

#include <setjmp.h>

typedef enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_DIRECTIVE, /* its text leaves out the dot */
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_MARK
} token_kind;

/* Reading ends, at the first problem, with a jump to `on_error`. */
typedef struct lexer {
    const char *origin, *next;
    token_kind kind; /* of the token that has not been taken yet */
    text token;
    jmp_buf on_error;
    bool is_malformed; /* otherwise the problem is something that we lack */
    char problem[VL_KERNEL_TEXT_BYTES];
} lexer;

_Noreturn void malformed(lexer *in, const char *format, ...) VL_PRINTF(2);
_Noreturn void unsupported(lexer *in, const char *what);

void seek(lexer *in, const char *position);
text take_token(lexer *in);
static inline bool at_mark(const lexer *in, char mark) {
    return in->kind == TOKEN_MARK && *in->token.start == mark;
}
bool take_mark(lexer *in, char mark);
void expect_mark(lexer *in, char mark);
bool take_directive(lexer *in, const char *name);
text expect_name(lexer *in);
void skip_line(lexer *in);
void skip_statement(lexer *in);
/* From an opening brace, to after the one that closes it. */
void skip_braces(lexer *in);

typedef struct literal {
    uint64_t bits;
    data_type type; /* S64, F32 or F64 */
} literal;

bool at_literal(const lexer *in);
/* A number, or an expression of whole numbers. */
literal read_literal(lexer *in);
uint64_t read_count(lexer *in, uint64_t most);
/* Its bits as a value of that type. */
uint64_t literal_as(literal value, data_type type);

/* What follows the state space: ".align 4 .b8 table[16]". */
typedef struct declaration {
    data_type type;
    uint32_t alignment, vector;
    bool managed, is_unsized;
    text name;
    uint64_t bytes;
} declaration;

data_type type_named(text name); /* NO_TYPE for any other word */
void read_declared_type(lexer *in, declaration *found);
void read_declared_name(lexer *in, declaration *found);

#endif
