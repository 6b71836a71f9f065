#include "lexer.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>

enum { DEEPEST_EXPRESSION = 64 };

#define AS_FACTS(name, spelling, bits, family) {spelling, bits, family},
const struct type_facts type_facts[TYPE_COUNT] = {DATA_TYPES(AS_FACTS)};

void malformed(lexer *in, const char *format, ...) {
    unsigned line = 1;
    for (const char *at = in->origin; at < in->token.start; at++) line += *at == '\n';
    const int length = snprintf(in->problem, sizeof in->problem, "line %u of the PTX: ", line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(in->problem + length, sizeof in->problem - (size_t)length, format, arguments);
    va_end(arguments);
    in->is_malformed = true;
    longjmp(in->on_error, 1);
}

void unsupported(lexer *in, const char *what) {
    snprintf(in->problem, sizeof in->problem, "the simulator lacks %s", what);
    longjmp(in->on_error, 1);
}

static _Noreturn void unexpected(lexer *in, const char *wanted) {
    malformed(in, "expected %s, not '%.*s'", wanted, (int)vl_min(in->token.length, 40),
              in->token.start);
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool continues_name(char c) {
    return ((c | 32) >= 'a' && (c | 32) <= 'z') || is_digit(c) || c == '_' || c == '$';
}

static const char *after_comment(const char *at) {
    if (at[1] == '/') return strchrnul(at, '\n');
    for (at += 2; *at; at++) {
        if (at[0] == '*' && at[1] == '/') return at + 2;
    }
    return at;
}

static bool at_comment(const char *at) { return at[0] == '/' && (at[1] == '/' || at[1] == '*'); }

static const char *after_string(const char *at) {
    for (at++; *at && *at != '"' && *at != '\n'; at++) at += at[0] == '\\' && at[1];
    return at + (*at == '"');
}

static const char *after_number(const char *at) {
    const bool is_decimal = at[0] != '0' || !continues_name(at[1]) || is_digit(at[1]);
    while (continues_name(*at) || *at == '.' ||
           (is_decimal && (*at == '-' || *at == '+') && (at[-1] | 32) == 'e'))
        at++;
    return at;
}

void seek(lexer *in, const char *at) {
    while ((*at && (unsigned char)*at <= ' ') || at_comment(at))
        at = *at == '/' ? after_comment(at) : at + 1;
    const char *end = at + (*at != '\0');
    in->kind = *at ? TOKEN_MARK : TOKEN_END;
    if (is_digit(*at)) {
        in->kind = TOKEN_NUMBER;
        end = after_number(at);
    } else if (*at == '"') {
        in->kind = TOKEN_STRING;
        end = after_string(at);
    } else if (continues_name(*at) || ((*at == '%' || *at == '.') && continues_name(at[1]))) {
        in->kind = *at == '.' ? TOKEN_DIRECTIVE : TOKEN_NAME;
        at += *at == '.';
        while (continues_name(*end) || (end[0] == ':' && end[1] == ':')) end += 1 + (*end == ':');
    }
    in->token = (text){at, (size_t)(end - at)};
    in->next = end;
}

text take_token(lexer *in) {
    const text taken = in->token;
    if (in->kind == TOKEN_END) malformed(in, "the text ends too soon");
    seek(in, in->next);
    return taken;
}

bool take_mark(lexer *in, char mark) {
    if (!at_mark(in, mark)) return false;
    take_token(in);
    return true;
}

void expect_mark(lexer *in, char mark) {
    if (!take_mark(in, mark)) unexpected(in, (char[]){'\'', mark, '\'', '\0'});
}

bool take_directive(lexer *in, const char *name) {
    if (in->kind != TOKEN_DIRECTIVE || !text_is(in->token, name)) return false;
    take_token(in);
    return true;
}

text expect_name(lexer *in) {
    if (in->kind != TOKEN_NAME) unexpected(in, "a name");
    return take_token(in);
}

void skip_line(lexer *in) { seek(in, strchrnul(in->token.start, '\n')); }

void skip_statement(lexer *in) {
    while (!take_mark(in, ';')) take_token(in);
}

void skip_braces(lexer *in) {
    const char *at = in->next;
    if (!at_mark(in, '{')) unexpected(in, "'{'");
    for (size_t depth = 1; depth;) {
        at += strcspn(at, "{}/\"");
        if (!*at) malformed(in, "this brace is never closed");
        if (*at == '{') depth++;
        if (*at == '}') depth--;
        at = *at == '"' ? after_string(at) : at_comment(at) ? after_comment(at) : at + 1;
    }
    seek(in, at);
}

static literal read_number(lexer *in) {
    if (in->kind != TOKEN_NUMBER) unexpected(in, "a number");
    const text word = take_token(in);
    const int prefix = word.start[0] == '0' && word.length > 2 ? word.start[1] | 32 : 0;
    if (prefix == 'f' || prefix == 'd')
        return (literal){strtoull(word.start + 2, NULL, 16), prefix == 'f' ? F32 : F64};
    char *end = NULL;
    literal value = {
        prefix == 'b' ? strtoull(word.start + 2, &end, 2) : strtoull(word.start, &end, 0), S64};
    if (end + (*end == 'U') == word.start + word.length) return value;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); /* the program's may use a comma */
    const double real = strtod_l(word.start, &end, must_have(plain));
    freelocale(plain);
    if (end != word.start + word.length) malformed(in, "a number is misspelt");
    memcpy(&value.bits, &real, sizeof real);
    return (literal){value.bits, F64};
}

bool at_literal(const lexer *in) {
    return in->kind == TOKEN_NUMBER || at_mark(in, '-') || at_mark(in, '+') || at_mark(in, '~') ||
           at_mark(in, '(');
}

// NOLINTBEGIN(misc-no-recursion): DEEPEST_EXPRESSION bounds it.
static literal read_sum(lexer *in, int depth);

static literal read_factor(lexer *in, int depth) {
    if (depth > DEEPEST_EXPRESSION) malformed(in, "an expression is nested too deeply");
    if (in->kind != TOKEN_MARK || !at_literal(in)) return read_number(in);
    const char mark = *take_token(in).start;
    literal value = mark == '(' ? read_sum(in, depth + 1) : read_factor(in, depth + 1);
    if (mark == '(') expect_mark(in, ')');
    if (mark == '~') value.bits = ~value.bits;
    if (mark == '-')
        value.bits =
            value.type == S64 ? -value.bits : value.bits ^ (uint64_t)1 << (bits_of(value.type) - 1);
    return value;
}

static literal read_product(lexer *in, int depth) {
    literal value = read_factor(in, depth);
    while (value.type == S64 && take_mark(in, '*')) value.bits *= read_factor(in, depth).bits;
    return value;
}

static literal read_sum(lexer *in, int depth) {
    literal value = read_product(in, depth);
    while (value.type == S64 && (at_mark(in, '+') || at_mark(in, '-')))
        value.bits += read_product(in, depth).bits;
    if (in->kind == TOKEN_MARK && strchr("+-*/%<&|^?", *in->token.start))
        unsupported(in, "this kind of constant expression");
    return value;
}
// NOLINTEND(misc-no-recursion)

literal read_literal(lexer *in) { return read_sum(in, 0); }

uint64_t read_count(lexer *in, uint64_t most) {
    const literal value = read_product(in, 0);
    if (value.type != S64 || value.bits > most) malformed(in, "a number is out of range");
    return value.bits;
}

uint64_t literal_as(literal value, data_type type) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } from = {value.bits}, to = {0};
    if (type == PRED) return value.bits ? UINT32_MAX : 0;
    if (type == value.type || (type != F32 && type != F64)) return value.bits;
    const double real = value.type == S64   ? (double)(int64_t)value.bits
                        : value.type == F32 ? from.narrow
                                            : from.wide;
    if (type == F32)
        to.narrow = (float)real;
    else
        to.wide = real;
    return to.bits;
}

data_type type_named(text name) {
    for (int type = PRED; type < TYPE_COUNT; type++) {
        if (text_is(name, type_facts[type].name)) return (data_type)type;
    }
    return NO_TYPE;
}

void read_declared_type(lexer *in, declaration *found) {
    bool describes_target = false; /* after .ptr, the alignment is that of what it points to */
    *found = (declaration){.vector = 1};
    while (in->kind == TOKEN_DIRECTIVE) {
        const text word = take_token(in);
        if (text_is(word, "align")) {
            const uint32_t alignment = (uint32_t)read_count(in, VL_MIB);
            if (!describes_target) found->alignment = alignment;
        } else if (text_is(word, "attribute")) {
            while (!take_mark(in, ')')) found->managed |= text_is(take_token(in), "managed");
        } else if (is_among(word, "v2 v4 v8")) {
            found->vector = (uint32_t)(word.start[1] - '0');
        } else if (is_among(word, "ptr global shared const local")) {
            describes_target = true;
        } else if (is_among(word, "texref surfref samplerref")) {
            unsupported(in, "texture and surface references");
        } else if (!(found->type = type_named(word))) {
            malformed(in, "'.%.*s' is no type", (int)vl_min(word.length, 40), word.start);
        }
    }
    if (!bytes_of(found->type)) unexpected(in, "a type");
    found->alignment =
        (uint32_t)vl_max(found->alignment, (uint64_t)bytes_of(found->type) * found->vector);
}

void read_declared_name(lexer *in, declaration *found) {
    found->name = expect_name(in);
    found->bytes = (uint64_t)bytes_of(found->type) * found->vector;
    found->is_unsized = false;
    while (take_mark(in, '[')) {
        if (at_mark(in, ']'))
            found->is_unsized = true;
        else
            found->bytes = vl_multiply(found->bytes, read_count(in, UINT64_MAX));
        expect_mark(in, ']');
    }
}
