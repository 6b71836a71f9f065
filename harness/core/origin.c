#include "origin.h"

#include "native_stack.h"
#include "pinned_cache.h"
#include "process.h"
#include "python_stack.h"
#include "tensors.h"

#include <errno.h>
#include <fnmatch.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Further stacks share an origin with no frames, so that deep recursion cannot fill the disk. */
enum { MOST_ORIGINS = 1 << 16, LONGEST_NAME = 4096 };

typedef struct text {
    vl_interned entry;
    uint32_t number;
} text;

/* The libraries that a stack's addresses lie in. */
typedef struct location {
    uintptr_t address, base;
    const char *library; /* NULL for generated code; empty for the program itself */
} location;

typedef struct draft {
    uintptr_t addresses[VL_MOST_NATIVE_FRAMES];
    location native[VL_MOST_NATIVE_FRAMES + 2]; /* then ourselves, and the Python interpreter */
    vl_python_frame python[VL_MOST_PYTHON_FRAMES];
    size_t native_count, python_count, frame_count;
    char name[LONGEST_NAME];
    vl_origin_tally *tally;
} draft;

/* Keys include the process's number, so a forked child finds none of its parent's entries. */
static vl_intern_set origins, texts;
static vl_origin *newest;
static const char **text_by_number;
static uint32_t origin_count, text_count;

void vl_origin_forget_all(void) {
    newest = NULL;
    origin_count = text_count = 0;
}

const char *vl_origin_text(uint32_t number) { return number ? text_by_number[number - 1] : ""; }

static uint64_t text_key(const char *name) { return vl_hash_text(vl_self.writer.process, name); }

/* Writes `content` once for each key. Returns 0 if it cannot. */
static uint32_t number_text(uint64_t key, const char *content) {
    text *known = vl_intern_find(&texts, key);
    if (known) return known->number;
    void *grown = reallocarray((void *)text_by_number, text_count + 1, sizeof(char *));
    if (grown) text_by_number = (const char **)grown;
    const char *saved =
        grown ? vl_capture_append(&vl_self.writer, VL_RECORD_NAME, content, strlen(content) + 1)
              : NULL;
    if (!saved) return 0;
    text_by_number[text_count++] = saved;
    if ((known = malloc(sizeof *known))) {
        known->number = text_count;
        vl_intern_add(&texts, &known->entry, key);
    }
    return text_count;
}

uint32_t vl_origin_number_text(const char *content) {
    return number_text(text_key(content), content);
}

/* A path is made absolute now, while the directory that it is relative to is still known. */
static uint32_t number_path(const char *path) {
    const uint64_t key = vl_hash_step(text_key(path), vl_unload_count + 1);
    const text *known = vl_intern_find(&texts, key);
    if (known) return known->number;
    char *real = realpath(*path ? path : "/proc/self/exe", NULL);
    const uint32_t number = number_text(key, real ? real : path);
    free(real);
    return number;
}

static int locate_in(struct dl_phdr_info *library, size_t size, void *argument) {
    draft *stack = argument;
    (void)size;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &library->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) continue;
        for (location *at = stack->native; at < stack->native + stack->native_count + 2; at++) {
            if (at->address - library->dlpi_addr - segment->p_vaddr < segment->p_memsz)
                *at = (location){at->address, library->dlpi_addr, library->dlpi_name};
        }
    }
    return 0;
}

/* Outside our lock, since it takes the loader's. */
static void read_stack(draft *stack) {
    const size_t count = stack->native_count = vl_native_stack(stack->addresses);
    /* A return address belongs to the instruction after the call, which may be another line's. */
    for (size_t i = 0; i < count; i++) stack->native[i].address = stack->addresses[i] - 1;
    stack->native[count].address = (uintptr_t)read_stack;
    stack->native[count + 1].address = vl_python_find();
    stack->python_count = vl_python_stack(stack->python);
    dl_iterate_phdr(locate_in, stack);
}

static void add_python_frames(draft *stack) {
    for (size_t i = 0; i < stack->python_count; i++) {
        vl_frame *frame = &stack->tally->frames[stack->frame_count++];
        vl_python_file(&stack->python[i], stack->name, sizeof stack->name);
        frame->file = number_path(*stack->name ? stack->name : "<unknown>");
        vl_python_function(&stack->python[i], stack->name, sizeof stack->name);
        frame->function = vl_origin_number_text(stack->name);
        const int line = vl_python_line(&stack->python[i]);
        frame->position = line > 0 ? (uint64_t)line : 0;
    }
    stack->python_count = 0;
}

/* Python's frames take the place of the interpreter's own. */
static void add_frames(draft *stack) {
    const location *ours = &stack->native[stack->native_count], *interpreter = ours + 1;
    const bool in_python = stack->python_count > 0;
    const char *library = NULL; /* the last one that was numbered */
    uint32_t number = 0;
    for (const location *at = stack->native; at < ours; at++) {
        if (in_python && at->library == interpreter->library) {
            add_python_frames(stack);
        } else if (at->library && at->library != ours->library) {
            if (at->library != library) number = number_path(library = at->library);
            stack->tally->frames[stack->frame_count++] =
                (vl_frame){.file = number, .position = at->address - at->base};
        }
    }
    add_python_frames(stack);
}

/* Not strrchr(): a program's ThreadSanitizer watches that, and cannot see our lock. */
static const char *file_name(const vl_frame *frame) {
    const char *name = vl_origin_text(frame->file);
    for (const char *at = name; *at; at++) {
        if (*at == '/') name = at + 1;
    }
    return name;
}

/* workflows/sweep/faults.py computes the same. */
static uint64_t address_of(const vl_origin *origin) {
    uint64_t hash = 1, names = 0;
    for (size_t i = 0; i < origin->frame_count; i++) {
        const vl_frame *frame = &origin->tally->frames[i];
        if (!i || frame->file != frame[-1].file || frame->function != frame[-1].function)
            names =
                vl_hash_text(vl_hash_text(1, file_name(frame)), vl_origin_text(frame->function));
        hash = vl_hash_step(hash, vl_hash_step(names, frame->position));
    }
    return hash >> 16 | 1; /* never 0, which a rule takes for any */
}

static bool is_in_framework(const vl_origin *origin) {
    for (size_t i = 0; i < origin->frame_count; i++) {
        const vl_frame *frame = &origin->tally->frames[i];
        if (fnmatch("lib@(cu|nv|nccl|vramlab)*", file_name(frame), FNM_EXTMATCH))
            return !fnmatch("*/@(libc10_cuda.so|libtorch_*|cupy*/*|xla_cuda_plugin.so)",
                            vl_origin_text(frame->file), FNM_EXTMATCH);
    }
    return false;
}

static vl_origin *add_origin(uint64_t key, const vl_event *event, draft *stack) {
    *stack->tally =
        (vl_origin_tally){.number = origin_count + 1,
                          .point = event->point,
                          .for_cache = event->point != VL_POINT_TENSOR &&
                                       (vl_tensor_is_awaited() || vl_pinned_cache_is_asked()),
                          .device = event->device};
    const bool in_python = stack->python_count > 0;
    add_frames(stack);
    vl_origin *origin = malloc(sizeof *origin);
    vl_origin_tally *saved =
        origin ? vl_capture_append(&vl_self.writer, VL_RECORD_ORIGIN, stack->tally,
                                   sizeof *saved + stack->frame_count * sizeof(vl_frame))
               : NULL;
    if (!saved) {
        vl_session_fail(vl_the_session, ENOMEM);
        free(origin);
        return NULL;
    }
    *origin = (vl_origin){.older = newest, .tally = saved, .frame_count = stack->frame_count};
    origin->address = address_of(origin);
    origin->in_framework = in_python && is_in_framework(origin);
    newest = origin;
    origin_count++;
    vl_intern_add(&origins, &origin->entry, key);
    return origin;
}

static uint64_t key_of(const vl_event *event, uint64_t stack_hash) {
    const uint64_t place = (uint64_t)vl_self.writer.process << 32 | (uint64_t)event->point << 16 |
                           (uint16_t)event->device;
    return vl_hash_step(stack_hash, place);
}

__attribute__((noinline)) static vl_origin *new_origin(const vl_event *event, uint64_t hash) {
    enum { MOST_FRAMES = VL_MOST_NATIVE_FRAMES + VL_MOST_PYTHON_FRAMES };
    /* On the heap, since the calling thread's stack may be small. */
    draft *stack =
        calloc(1, sizeof *stack + sizeof(vl_origin_tally) + MOST_FRAMES * sizeof(vl_frame));
    if (!stack) {
        vl_session_fail(vl_the_session, ENOMEM);
        return NULL;
    }
    stack->tally = (vl_origin_tally *)(stack + 1);
    read_stack(stack);
    uint64_t key = key_of(event, vl_python_stack_hash(hash)); /* Python may just have been found */
    vl_process_lock();
    if (origin_count >= MOST_ORIGINS) {
        key = key_of(event, 0);
        stack->native_count = stack->python_count = 0;
    }
    vl_origin *origin = vl_intern_find(&origins, key);
    if (!origin) origin = add_origin(key, event, stack);
    const bool is_first = origin && origin->tally->number == 1;
    vl_process_unlock();
    free(stack);
    if (is_first && vl_python_is_unknown()) {
        vl_record_text(VL_RECORD_WARNING,
                       "stacks have no Python frames: those are read from CPython 3.9 to 3.15");
        vl_record_text(VL_RECORD_UNKNOWN_PYTHON, "");
    }
    return origin;
}

vl_origin *vl_origin_here(const vl_event *event) {
    const uint64_t hash = vl_native_stack_hash();
    vl_origin *origin = vl_intern_find(&origins, key_of(event, vl_python_stack_hash(hash)));
    return origin ? origin : new_origin(event, hash);
}

size_t vl_origin_largest(int device, vl_point_set points, vl_holder *holders, size_t capacity) {
    size_t count = 0;
    for (const vl_origin *origin = newest; origin; origin = origin->older) {
        const vl_origin_tally *tally = origin->tally;
        if (tally->device != device || !tally->held_bytes || !vl_point_in(tally->point, points))
            continue;
        size_t at = count < capacity ? count++ : capacity;
        for (; at && holders[at - 1].bytes <= tally->held_bytes; at--) {
            if (at < capacity) holders[at] = holders[at - 1];
        }
        if (at < capacity)
            holders[at] = (vl_holder){vl_self.writer.process, tally->number, tally->held_count,
                                      tally->held_bytes};
    }
    return count;
}

uint64_t vl_origin_outside_caches(int device) {
    uint64_t bytes = 0;
    for (const vl_origin *origin = newest; origin; origin = origin->older) {
        const vl_origin_tally *tally = origin->tally;
        if (tally->device == device && !tally->for_cache &&
            vl_point_in(tally->point, VL_ALLOC_POINTS))
            bytes += tally->held_bytes;
    }
    return bytes;
}
