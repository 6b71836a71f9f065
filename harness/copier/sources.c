/* Counts, for each place in the program, its readings of what differs from one run to the next: its
 * id, random bytes and the clock. All copies would share what the original has read. */
#include "copier.h"

#include "base/util.h"
#include "core/intern.h"
#include "core/python_stack.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { IDENTITY = 'I', RANDOM = 'R', CLOCK = 'T' };
enum { MOST_PLACES = 2048, SLOTS = 2 * MOST_PLACES };

/* The session's file `sources`, which trials/copies/sources.py reads. */
typedef struct place {
    _Atomic uint64_t count;
    uint64_t position; /* a line of Python, or an address in a library */
    bool is_python;
    char kind;
    char file[494];
} place;
static struct {
    _Atomic uint64_t used;
    place places[MOST_PLACES];
} *table;

typedef struct slot {
    _Atomic uint64_t key;
    place *_Atomic place; /* NULL for an address in the Python interpreter */
} slot;
static slot slots[SLOTS];
static _Atomic size_t slots_used;
static VL_THREAD_LOCAL bool is_counting;

void excuse_sources(bool begin) { is_counting = begin; }

static void stop_counting(void) { table = NULL; }

void start_counting_sources(void) {
    char path[PATH_MAX + 16];
    if (getsid(0) != syscall(SYS_getpid)) return; /* only the first process can be copied */
    snprintf(path, sizeof path, "%s/sources", session_directory);
    const int file = (int)syscall(SYS_open, path, O_RDWR | O_CLOEXEC);
    if (file < 0) return;
    void *mapped = ftruncate(file, sizeof *table)
                       ? MAP_FAILED
                       : mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (mapped == MAP_FAILED) return;
    table = mapped;
    table->used = 0; /* a launcher that has made way for the program may have left some */
    pthread_atfork(NULL, NULL, stop_counting);
}

/* Returns NULL once there are too many. */
static slot *find_slot(uint64_t key, bool *is_new) {
    for (size_t index = key % SLOTS; slots_used < MOST_PLACES; index = (index + 1) % SLOTS) {
        uint64_t found = slots[index].key;
        *is_new = !found && atomic_compare_exchange_strong(&slots[index].key, &found, key);
        if (*is_new) slots_used++;
        if (*is_new || found == key) return &slots[index];
    }
    return NULL;
}

static place *new_place(char kind) {
    place *made = &table->places[table->used++ % MOST_PLACES];
    *made = (place){.kind = kind};
    return made;
}

typedef struct search {
    uintptr_t address, base;
    const char *library;
} search;

static int locate(struct dl_phdr_info *library, size_t size, void *argument) {
    search *wanted = argument;
    (void)size;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            wanted->address - library->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            *wanted = (search){wanted->address, library->dlpi_addr, library->dlpi_name};
            return 1;
        }
    }
    return 0;
}

static place *native_place(char kind, uintptr_t address) {
    search caller = {.address = address, .library = "<generated>"};
    search interpreter = {.address = vl_python_find()};
    dl_iterate_phdr(locate, &caller);
    dl_iterate_phdr(locate, &interpreter);
    if (caller.library == interpreter.library) return NULL;
    place *made = new_place(kind);
    made->position = address - caller.base;
    if (*caller.library)
        snprintf(made->file, sizeof made->file, "%s", caller.library);
    else if (readlink("/proc/self/exe", made->file, sizeof made->file - 1) < 0)
        made->file[0] = '?';
    return made;
}

static place *python_place(char kind) {
    vl_python_frame frames[VL_MOST_PYTHON_FRAMES];
    bool is_new = false;
    if (!vl_python_stack(frames)) return NULL;
    const uint64_t key =
        vl_hash_step((uintptr_t)frames->code, (uint64_t)frames->offset << 8 | (uint8_t)kind);
    slot *known = find_slot(key, &is_new);
    if (known && is_new) {
        place *made = new_place(kind);
        made->is_python = true;
        made->position = (uint64_t)vl_python_line(frames);
        vl_python_file(frames, made->file, sizeof made->file);
        known->place = made;
    }
    return known ? known->place : NULL;
}

static void count(char kind, uintptr_t address) {
    if (!table || is_counting) return;
    const int earlier_errno = errno;
    bool is_new = false;
    is_counting = true;
    slot *known = find_slot(vl_hash_step(address, (uint8_t)kind), &is_new);
    if (known && is_new) known->place = native_place(kind, address);
    place *reader = !known ? NULL : known->place ? known->place : python_place(kind);
    if (reader) reader->count++;
    if (!known) table->used = MOST_PLACES; /* which vramlab takes to mean that it lost count */
    is_counting = false;
    errno = earlier_errno;
}

#define READS(kind, type, name, parameters, arguments)                                             \
    WATCHED(type, name, parameters) {                                                              \
        count(kind, (uintptr_t)__builtin_return_address(0) - 1);                                   \
        return NEXT(name) arguments;                                                               \
    }

READS(IDENTITY, pid_t, getpid, (void), ())
READS(IDENTITY, pid_t, gettid, (void), ())
READS(RANDOM, ssize_t, getrandom, (void *to, size_t bytes, unsigned flags), (to, bytes, flags))
READS(RANDOM, int, getentropy, (void *to, size_t bytes), (to, bytes))
READS(CLOCK, time_t, time, (time_t *to), (to))
READS(CLOCK, clock_t, clock, (void), ())
READS(CLOCK, int, gettimeofday, (void *to, void *zone), (to, zone))
READS(CLOCK, int, timespec_get, (void *to, int base), (to, base))
READS(CLOCK, int, clock_gettime, (clockid_t which, void *to), (which, to))

/* std::chrono's clocks, whose own calls would count as libstdc++'s. The program may have loaded
 * that library where NEXT() cannot find it. */
#define READS_FOR_CXX(name, which)                                                                 \
    WATCHED(int64_t, name, (void)) {                                                               \
        struct timespec now;                                                                       \
        count(CLOCK, (uintptr_t)__builtin_return_address(0) - 1);                                  \
        NEXT(clock_gettime)(which, &now);                                                          \
        return now.tv_sec * 1000000000 + now.tv_nsec;                                              \
    }
// NOLINTBEGIN(bugprone-reserved-identifier)
READS_FOR_CXX(_ZNSt6chrono3_V212steady_clock3nowEv, CLOCK_MONOTONIC)
READS_FOR_CXX(_ZNSt6chrono3_V212system_clock3nowEv, CLOCK_REALTIME)
// NOLINTEND(bugprone-reserved-identifier)
