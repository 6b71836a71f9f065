#include "findings.h"

#include "case.h"
#include "trail.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>
#include <unwind.h>

#define FIELD "\x1f"
#define END "\x1e"

enum { MOST_FINDINGS = 512, MOST_BLAMED = 4, RECORD_BYTES = 16384 };

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's names for the bounds of our own code.
extern const char __executable_start[], __etext[];

static char findings_path[PATH_MAX + 16];

static struct {
    _Atomic size_t count;
    uint64_t keys[MOST_FINDINGS];
    _Atomic bool has_loose_stacks;
} *written;

static _Thread_local struct {
    const char *title;
    const call_stack *stack;
} blamed[MOST_BLAMED];
static _Thread_local size_t blamed_count;

static void add_address(call_stack *stack, uintptr_t address) {
    if (address > (uintptr_t)__executable_start && address <= (uintptr_t)__etext) return;
    stack->identity = vl_hash_step(stack->identity, address);
    stack->addresses[stack->count++] = address;
}

const call_stack *stack_here(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static vl_intern_set stacks;
    const uint64_t hash = vl_native_stack_hash();
    call_stack *known = vl_intern_find(&stacks, hash);
    if (known) return known;
    call_stack found = {0};
    const size_t count = vl_native_stack(found.addresses);
    for (size_t i = 0; i < count; i++) add_address(&found, found.addresses[i]);
    const size_t bytes = offsetof(call_stack, addresses) + found.count * sizeof(uintptr_t);
    if (!(known = malloc(bytes))) return NULL;
    memcpy(known, &found, bytes);
    pthread_mutex_lock(&lock);
    vl_intern_add(&stacks, &known->entry, hash);
    pthread_mutex_unlock(&lock);
    return known;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
    call_stack *stack = argument;
    int interrupted = 0;
    const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    if (address)
        add_address(stack, address + (interrupted != 0)); /* as a return address would be */
    return stack->count < VL_MOST_NATIVE_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void take_interrupted_stack(call_stack *stack) { _Unwind_Backtrace(add_frame, stack); }

void open_findings(const char *path) {
    snprintf(findings_path, sizeof findings_path, "%s", path);
    written = shared_with_children(sizeof *written);
}

void mute_findings(void) { findings_path[0] = '\0'; }

/* In one call, so that the records of two threads do not mix. */
static void append(char *record) {
    const int file = open(findings_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0) return;
    const struct iovec parts[] = {{record, strlen(record)}, {(char[]){END}, 1}};
    const ssize_t count = writev(file, parts, VL_COUNT(parts));
    (void)count; /* the outcome still has the verdict */
    close(file);
}

typedef struct location {
    uintptr_t address;
    const char *library;
} location;

static int locate(struct dl_phdr_info *library, size_t size, void *argument) {
    location *at = argument;
    (void)size;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &library->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD ||
            at->address - library->dlpi_addr - segment->p_vaddr >= segment->p_memsz)
            continue;
        *at = (location){at->address - library->dlpi_addr, library->dlpi_name};
        return 1;
    }
    return 0;
}

void write_stack(const char *role, const char *title, const call_stack *stack) {
    char record[RECORD_BYTES];
    if (!stack || !findings_path[0]) return;
    size_t length = (size_t)snprintf(record, sizeof record, "%s" FIELD "%.900s", role, title);
    for (size_t i = 0; i < stack->count && length + PATH_MAX + 32 < sizeof record; i++) {
        location at = {stack->addresses[i] - 1, NULL}; /* within the call, and not after it */
        if (dl_iterate_phdr(locate, &at))
            length += (size_t)snprintf(record + length, sizeof record - length,
                                       FIELD "%s" FIELD "%" PRIuPTR, at.library, at.address);
    }
    written->has_loose_stacks = true;
    append(record);
}

void discard_stacks(void) {
    if (atomic_exchange(&written->has_loose_stacks, false)) append((char[]){"discard"});
}

void blame(const char *title, const call_stack *stack) {
    for (size_t i = 0; stack && i < blamed_count; i++) {
        if (blamed[i].stack->identity == stack->identity) return;
    }
    if (stack && blamed_count < MOST_BLAMED)
        blamed[blamed_count++] = (__typeof__(*blamed)){title, stack};
}

void forget_blame(void) { blamed_count = 0; }

static bool is_new(uint64_t key) {
    for (size_t i = 0; i < blamed_count; i++) key = vl_hash_step(key, blamed[i].stack->identity);
    key = vl_hash_step(key, fault_identity());
    for (size_t i = 0; i < vl_min(written->count, MOST_FINDINGS); i++) {
        if (written->keys[i] == key) return false;
    }
    const size_t index = written->count++;
    if (index < MOST_FINDINGS) written->keys[index] = key;
    return index < MOST_FINDINGS;
}

void write_finding(const char *verdict, const char *kind, const char *check, const char *message) {
    char record[sizeof the_outcome->message + 128];
    const uint64_t check_hash = vl_hash_text(vl_hash_text(1, kind), check);
    if (findings_path[0] && (written->has_loose_stacks || is_new(check_hash))) {
        for (size_t i = 0; i < blamed_count; i++)
            write_stack("site", blamed[i].title, blamed[i].stack);
        write_trail();
        const int length =
            snprintf(record, sizeof record, "finding" FIELD "%s" FIELD "%s" FIELD "%08x" FIELD,
                     verdict, kind, (unsigned)check_hash);
        snprintf(record + length, sizeof record - (size_t)length, "%s", message);
        for (char *at = record + length; (at = strpbrk(at, FIELD END));) *at = ' ';
        append(record);
        written->has_loose_stacks = false;
    }
    blamed_count = 0;
}
