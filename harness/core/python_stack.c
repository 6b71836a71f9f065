#include "python_stack.h"

#include "base/util.h"
#include "intern.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

enum { NONE = -1, FIRST_MINOR = 9, FIRST_FREE_THREADED_MINOR = 13 };
enum { OWNED_BY_C = 3, FRAME_BYTES = 112, FIRST_BYTECODE_COPY = 8 };

/* Where a string keeps its fields. Its hash follows its length. */
typedef struct string_layout {
    int length, state_byte, width_bit; /* "compact" and "ASCII" follow the width's three bits */
    int ascii_text, other_text;
} string_layout;

static const string_layout old_strings = {16, 32, 2, 48, 72}, strings = {16, 32, 2, 40, 56},
                           strings_313t = {32, 48, 2, 56, 72}, strings_314t = {32, 49, 0, 56, 72};

/* Offsets of fields, from each version's headers. */
typedef struct layout {
    int thread_frame, cframe_frame;         /* in the thread state; in what that leads to */
    int previous, code, instruction, owner; /* in a frame */
    int file, name, bytecode;               /* in a code object */
    int instruction_bytes;                  /* where a frame holds an index and not a pointer */
    const string_layout *string;
    int copy_index, copies;   /* if threads have their own bytecode: in a frame; in a code object */
    int locals, object_frame; /* in a frame; in a frame object, if that is not the frame */
} layout;

static const layout layouts[] = {
    {24, NONE, 24, 32, 104, NONE, 104, 112, NONE, 1, &old_strings, NONE, NONE, 360, NONE}, /* 3.9 */
    {24, NONE, 24, 32, 96, NONE, 104, 112, NONE, 2, &old_strings, NONE, NONE, 352, NONE}, /* 3.10 */
    {56, 8, 48, 32, 56, NONE, 112, 120, 184, 0, &old_strings, NONE, NONE, 72, 24},        /* 3.11 */
    {56, 0, 8, 0, 56, 70, 112, 120, 192, 0, &strings, NONE, NONE, 72, 24},                /* 3.12 */
    {72, NONE, 8, 0, 56, 70, 112, 120, 200, 0, &strings, NONE, NONE, 72, 24},             /* 3.13 */
    {72, NONE, 8, 0, 56, 74, 112, 120, 208, 0, &strings, NONE, NONE, 80, 24},             /* 3.14 */
    {72, NONE, 8, 0, 56, 74, 112, 120, 208, 0, &strings, NONE, NONE, 80, 24},             /* 3.15 */
};

static const layout free_threaded_layouts[] = {
    {72, NONE, 8, 0, 56, 70, 128, 136, 216, 0, &strings_313t, NONE, NONE, 72, 40}, /* 3.13 */
    {72, NONE, 8, 0, 56, 78, 128, 136, 232, 0, &strings_314t, 72, 224, 80, 40},    /* 3.14 */
};

static const layout *_Atomic known;
static const char *_Atomic recent_callers[8]; /* states of threads, which may since have ended */
static _Atomic size_t newest_caller;
static int (*_Atomic is_initialized)(void);
static void *(*_Atomic this_thread)(void);
static int (*_Atomic line_at)(const void *code, int offset);

static void *symbol(const char *name) {
    void *found = dlsym(RTLD_DEFAULT, name);
    if (!found) dlerror(); /* not the program's error to find */
    return found;
}

static const layout *layout_of(const char *version) {
    const size_t minor = strncmp(version, "3.", 2) ? 0 : strtoul(version + 2, NULL, 10);
    /* A build that traces references has another header on every object. */
    if (symbol("PyModule_Create2TraceRefs")) return NULL;
    if (symbol("_Py_DecRefShared")) {
        const size_t row = minor - FIRST_FREE_THREADED_MINOR;
        return row < VL_COUNT(free_threaded_layouts) ? &free_threaded_layouts[row] : NULL;
    }
    return minor - FIRST_MINOR < VL_COUNT(layouts) ? &layouts[minor - FIRST_MINOR] : NULL;
}

static int read_load_count(struct dl_phdr_info *library, size_t size, void *count) {
    (void)size;
    *(uint64_t *)count = library->dlpi_adds;
    return 1;
}

uintptr_t vl_python_find(void) {
    static _Atomic uint64_t searched; /* a failed search is slow, and holds until a library loads */
    uint64_t loads = 0;
    if (!line_at) dl_iterate_phdr(read_load_count, &loads);
    if (loads == searched) return (uintptr_t)line_at;
    const char *(*version)(void) = line_at ? NULL : (__typeof__(version))symbol("Py_GetVersion");
    if (!version && !line_at) searched = loads;
    if (!version) return (uintptr_t)line_at;
    is_initialized = (int (*)(void))symbol("Py_IsInitialized");
    this_thread = (void *(*)(void))symbol("PyGILState_GetThisThreadState");
    line_at = (int (*)(const void *, int))symbol("PyCode_Addr2Line");
    if (is_initialized && this_thread && line_at) known = layout_of(version());
    return (uintptr_t)line_at;
}

bool vl_python_is_unknown(void) { return line_at && !known; }

static const char *pointer_at(const void *object, int offset) {
    return *(const char *const *)((const char *)object + offset);
}

/* Another thread's memory may go at any moment, so the kernel does the reading. */
static bool peek(void *to, const char *from, size_t bytes, bool foreign) {
    if (!foreign) return memcpy(to, from, bytes);
    const struct iovec here = {to, bytes}, there = {(void *)from, bytes};
    return process_vm_readv(getpid(), &here, 1, &there, 1, 0) == (ssize_t)bytes;
}

static const char *follow(const char *object, int offset, bool foreign) {
    const char *target = NULL;
    return object && peek((void *)&target, object + offset, sizeof target, foreign) ? target : NULL;
}

static const char *top_frame(const char *thread, bool foreign) {
    const char *frame = follow(thread, known->thread_frame, foreign);
    return known->cframe_frame == NONE ? frame : follow(frame, known->cframe_frame, foreign);
}

static const char *bytecode_of(const char *frame, const char *code, bool foreign) {
    if (known->copies == NONE) return code + known->bytecode;
    const int index = *(const int *)(frame + known->copy_index);
    return follow(follow(code, known->copies, foreign),
                  FIRST_BYTECODE_COPY + index * (int)sizeof code, foreign);
}

static size_t walk(const char *frame, vl_python_frame *frames, size_t capacity, bool foreign) {
    const layout *at = known;
    size_t count = 0;
    for (size_t steps = 0; frame && count < capacity && steps < 2 * capacity; steps++) {
        _Alignas(8) char copy[FRAME_BYTES];
        const size_t bytes = (size_t)(at->owner != NONE ? at->owner + 1 : at->instruction + 8);
        if (foreign && !peek(copy, frame, bytes, true)) return 0;
        const char *fields = foreign ? copy : frame;
        frame = pointer_at(fields, at->previous);
        if (at->owner != NONE && fields[at->owner] >= OWNED_BY_C) continue;
        const char *code = (const char *)((uintptr_t)pointer_at(fields, at->code) & ~(uintptr_t)1);
        const int offset =
            at->bytecode == NONE
                ? *(const int *)(fields + at->instruction) * at->instruction_bytes
                : (int)(pointer_at(fields, at->instruction) - bytecode_of(fields, code, foreign));
        frames[count++] = (vl_python_frame){code, offset};
    }
    return count;
}

static bool waits_for_backward(const char *frame) {
    static const char wanted[] = "_engine_run_backward";
    char name[sizeof wanted];
    vl_python_frame top;
    const char *string = walk(frame, &top, 1, true) ? follow(top.code, known->name, true) : NULL;
    return string && peek(name, string + known->string->ascii_text, sizeof name, true) &&
           !memcmp(name, wanted, sizeof name);
}

/* PyTorch runs a backward pass on a thread of its own, while the thread that asked for it waits. */
static size_t frames_of_waiting_thread(vl_python_frame *frames, size_t capacity) {
    for (size_t age = 0; age < VL_COUNT(recent_callers); age++) {
        const char *thread = recent_callers[(newest_caller - age) % VL_COUNT(recent_callers)];
        const char *top = top_frame(thread, true);
        const size_t count = waits_for_backward(top) ? walk(top, frames, capacity, true) : 0;
        if (count && top_frame(thread, true) == top && waits_for_backward(top)) return count;
    }
    return 0;
}

/* It has Python frames of its own in a hook, or when it computes a checkpoint again. */
static bool runs_backward_passes(void) {
    static VL_THREAD_LOCAL char name[16];
    if (!*name) prctl(PR_GET_NAME, name);
    return !strncmp(name, "pt_autograd", strlen("pt_autograd"));
}

size_t vl_python_stack(vl_python_frame frames[VL_MOST_PYTHON_FRAMES]) {
    const char *thread = known && is_initialized() ? this_thread() : NULL;
    if (!thread) return 0;
    const size_t count = walk(top_frame(thread, false), frames, VL_MOST_PYTHON_FRAMES, false);
    if (!count || runs_backward_passes())
        return count + frames_of_waiting_thread(frames + count, VL_MOST_PYTHON_FRAMES - count);
    if (recent_callers[newest_caller % VL_COUNT(recent_callers)] != thread)
        recent_callers[++newest_caller % VL_COUNT(recent_callers)] = thread;
    return count;
}

/* From 3.14 on, the low bits of a reference are flags. */
static const void *local_of(const char *frame, int index) {
    const char *local = pointer_at(frame, known->locals + index * (int)sizeof local);
    return (const void *)((uintptr_t)local & ~(uintptr_t)3);
}

size_t vl_python_receivers(const void *code, const void *receivers[VL_MOST_PYTHON_FRAMES]) {
    const char *thread = known && is_initialized() ? this_thread() : NULL;
    size_t count = 0;
    for (const char *frame = thread ? top_frame(thread, false) : NULL;
         frame && count < VL_MOST_PYTHON_FRAMES; frame = pointer_at(frame, known->previous)) {
        if (known->owner != NONE && frame[known->owner] >= OWNED_BY_C) continue;
        if (((uintptr_t)pointer_at(frame, known->code) & ~(uintptr_t)1) == (uintptr_t)code)
            receivers[count++] = local_of(frame, 0);
    }
    return count;
}

const void *vl_python_local(const void *frame_object, int index) {
    if (!vl_python_find() || !known) return NULL;
    const int inner = known->object_frame;
    return local_of(inner == NONE ? frame_object : pointer_at(frame_object, inner), index);
}

/* Characters of 1, 2 or 4 bytes. A subclass of str keeps them elsewhere, and reads as empty. */
static size_t open_string(const char *string, const unsigned char **characters, unsigned *width) {
    enum { WIDTH = 7, IS_COMPACT = 1 << 3, IS_ASCII = 1 << 4 };
    const string_layout *at = known->string;
    const unsigned state = (unsigned char)string[at->state_byte] >> at->width_bit;
    *width = state & WIDTH;
    *characters =
        (const unsigned char *)string + (state & IS_ASCII ? at->ascii_text : at->other_text);
    return state & IS_COMPACT ? *(const size_t *)(string + at->length) : 0;
}

static uint64_t hash_string(uint64_t hash, const char *string) {
    const int64_t cached = *(const int64_t *)(string + known->string->length + sizeof(size_t));
    if (cached != -1) return vl_hash_step(hash, (uint64_t)cached);
    const unsigned char *characters = NULL;
    unsigned width = 0;
    const size_t length = open_string(string, &characters, &width);
    for (size_t i = 0; i < length * width; i++) hash = vl_hash_step(hash, characters[i]);
    return hash;
}

VL_NOINLINE static uint64_t hash_frames(uint64_t hash) {
    vl_python_frame frames[VL_MOST_PYTHON_FRAMES];
    const size_t count = vl_python_stack(frames);
    for (size_t i = 0; i < count; i++) {
        /* The names count too, since a code object's address is reused once it is freed. */
        hash = vl_hash_step(hash, (uintptr_t)frames[i].code);
        hash = vl_hash_step(hash, (uint64_t)frames[i].offset);
        hash = hash_string(hash, pointer_at(frames[i].code, known->file));
        hash = hash_string(hash, pointer_at(frames[i].code, known->name));
    }
    return hash;
}

uint64_t vl_python_stack_hash(uint64_t hash) { return known ? hash_frames(hash) : hash; }

int vl_python_line(const vl_python_frame *frame) { return line_at(frame->code, frame->offset); }

static char *put_utf8(char *text, uint32_t point) {
    static const unsigned char lead[] = {0, 0xc0, 0xe0, 0xf0};
    /* Python keeps the bytes of a file name that are not UTF-8 as these surrogates. */
    const bool is_byte = point < 0x80 || (point >= 0xdc80 && point <= 0xdcff);
    int rest = is_byte ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    *text++ = (char)(lead[rest] | point >> 6 * rest);
    while (rest--) *text++ = (char)(0x80 | (point >> 6 * rest & 0x3f));
    return text;
}

static void copy_string(const char *string, char *text, size_t capacity) {
    const unsigned char *characters = NULL;
    const char *end = text + capacity - 4;
    unsigned width = 0;
    const size_t length = open_string(string, &characters, &width);
    for (size_t i = 0; i < length && text < end; i++) {
        uint32_t point = 0;
        memcpy(&point, characters + i * width, width);
        text = put_utf8(text, point);
    }
    *text = '\0';
}

void vl_python_file(const vl_python_frame *frame, char *text, size_t capacity) {
    copy_string(pointer_at(frame->code, known->file), text, capacity);
}

void vl_python_function(const vl_python_frame *frame, char *text, size_t capacity) {
    copy_string(pointer_at(frame->code, known->name), text, capacity);
}
