#include "pickle_check.h"

#include "base/util.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* An object's weight is how many objects hashing it would visit: 1 for all but a tuple. */
enum { MARK = 0, HEAVIEST_KEY = 100 };

typedef enum effect {
    UNKNOWN,
    NOTHING,
    PUSHES,
    MARKS,
    APPENDS,
    SETS_ITEMS,
    ADDS_KEYS,
    MAKES_TUPLE,
    MAKES_SET,
    REMEMBERS,
    RECALLS,
    STOPS
} effect;

enum { TO_MARK = 4 };

typedef struct opcode {
    effect effect;
    uint8_t argument_bytes;
    bool is_length; /* the argument counts bytes that follow it */
    uint8_t taken;  /* objects, or TO_MARK */
} opcode;

#define PUSH(bytes) {.effect = PUSHES, .argument_bytes = (bytes)}
#define PUSH_COUNTED(bytes) {.effect = PUSHES, .argument_bytes = (bytes), .is_length = true}
#define TAKE(what, count) {.effect = (what), .taken = (count)}
#define WITH_NUMBER(what, bytes) {.effect = (what), .argument_bytes = (bytes)}

/* Those that protocols 2 to 5 use for plain data; Python's pickletools names them. */
// clang-format off
static const opcode opcodes[256] = {
    [0x80] = WITH_NUMBER(NOTHING, 1), [0x95] = WITH_NUMBER(NOTHING, 8), ['('] = {.effect = MARKS},
    ['N'] = PUSH(0), [0x88] = PUSH(0), [0x89] = PUSH(0),
    [']'] = PUSH(0), ['}'] = PUSH(0), [')'] = PUSH(0), [0x8f] = PUSH(0),
    ['K'] = PUSH(1), ['M'] = PUSH(2), ['J'] = PUSH(4), ['G'] = PUSH(8),
    [0x8a] = PUSH_COUNTED(1), [0x8c] = PUSH_COUNTED(1), ['C'] = PUSH_COUNTED(1), ['U'] = PUSH_COUNTED(1),
    [0x8b] = PUSH_COUNTED(4), ['X'] = PUSH_COUNTED(4), ['B'] = PUSH_COUNTED(4), ['T'] = PUSH_COUNTED(4),
    [0x8d] = PUSH_COUNTED(8), [0x8e] = PUSH_COUNTED(8), [0x96] = PUSH_COUNTED(8),
    ['a'] = TAKE(APPENDS, 1), ['e'] = TAKE(APPENDS, TO_MARK),
    ['s'] = TAKE(SETS_ITEMS, 2), ['u'] = TAKE(SETS_ITEMS, TO_MARK),
    [0x90] = TAKE(ADDS_KEYS, TO_MARK), [0x91] = TAKE(MAKES_SET, TO_MARK),
    [0x85] = TAKE(MAKES_TUPLE, 1), [0x86] = TAKE(MAKES_TUPLE, 2), [0x87] = TAKE(MAKES_TUPLE, 3),
    ['t'] = TAKE(MAKES_TUPLE, TO_MARK),
    [0x94] = WITH_NUMBER(REMEMBERS, 0), ['q'] = WITH_NUMBER(REMEMBERS, 1), ['r'] = WITH_NUMBER(REMEMBERS, 4),
    ['h'] = WITH_NUMBER(RECALLS, 1), ['j'] = WITH_NUMBER(RECALLS, 4),
    ['.'] = {.effect = STOPS}, ['c'] = {.effect = STOPS}, [0x93] = {.effect = STOPS}};
// clang-format on

/* Each array has room for one entry for each byte of the pickle. */
typedef struct loader {
    uint8_t *stack, *memo; /* weights; 0 in the memo is an empty place */
    size_t depth, remembered, capacity;
} loader;

static pickle_fault take(loader *in, opcode code) {
    size_t first = in->depth;
    uint64_t weight = 1;
    while (first && in->stack[first - 1] != MARK &&
           (code.taken == TO_MARK || in->depth - first < code.taken))
        first--;
    if (code.taken == TO_MARK ? !first : in->depth - first < code.taken) return PICKLE_DAMAGED;
    for (size_t i = first; i < in->depth; i++) {
        const bool is_key = code.effect == SETS_ITEMS
                                ? (i - first) % 2 == 0
                                : code.effect == ADDS_KEYS || code.effect == MAKES_SET;
        if (is_key && in->stack[i] > HEAVIEST_KEY) return PICKLE_DEEP_KEY;
        weight += in->stack[i];
    }
    in->depth = first - (code.taken == TO_MARK);
    if (code.effect == MAKES_TUPLE || code.effect == MAKES_SET)
        in->stack[in->depth++] = (uint8_t)vl_min(weight, HEAVIEST_KEY + 1);
    return PICKLE_SAFE;
}

static pickle_fault apply(loader *in, opcode code, uint64_t number) {
    if (code.taken) return take(in, code);
    if (code.effect == REMEMBERS) {
        const uint64_t index = code.argument_bytes ? number : in->remembered;
        if (index >= in->capacity || !in->depth || in->stack[in->depth - 1] == MARK)
            return PICKLE_DAMAGED;
        in->remembered += !in->memo[index];
        in->memo[index] = in->stack[in->depth - 1];
    } else if (code.effect == RECALLS) {
        if (number >= in->capacity || !in->memo[number]) return PICKLE_DAMAGED;
        in->stack[in->depth++] = in->memo[number];
    } else if (code.effect != NOTHING) {
        in->stack[in->depth++] = code.effect == MARKS ? MARK : 1;
    }
    return PICKLE_SAFE;
}

static pickle_fault walk(loader *in, const unsigned char *at, const unsigned char *end) {
    pickle_fault fault = PICKLE_SAFE;
    while (!fault && at < end) {
        const opcode code = opcodes[*at++];
        uint64_t number = 0;
        if (code.effect == STOPS) return PICKLE_SAFE;
        if (code.effect == UNKNOWN || code.argument_bytes > end - at) break;
        for (unsigned i = 0; i < code.argument_bytes; i++) number |= (uint64_t)*at++ << 8 * i;
        const bool is_frame = code.effect == NOTHING && code.argument_bytes > 1;
        if ((code.is_length || is_frame) && number > (uint64_t)(end - at)) break;
        if (code.is_length) at += number;
        fault = apply(in, code, number);
    }
    return fault ? fault : PICKLE_DAMAGED;
}

pickle_fault pickle_check(const unsigned char *bytes, size_t size) {
    /* Only the pages that it uses are ever given memory. */
    loader in = {.stack = calloc(2, size + 1), .capacity = size};
    if (!in.stack) return PICKLE_NO_MEMORY;
    in.memo = in.stack + size;
    const pickle_fault fault = walk(&in, bytes, bytes + size);
    free(in.stack);
    return fault;
}

pickle_fault vl_pickle_check_file(int file) {
    struct stat facts;
    if (fstat(file, &facts) != 0 || !facts.st_size) return PICKLE_DAMAGED;
    void *bytes = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED) return PICKLE_NO_MEMORY;
    const pickle_fault fault = pickle_check(bytes, (size_t)facts.st_size);
    munmap(bytes, (size_t)facts.st_size);
    return fault;
}
