/* Copies a stopped program, with all of its threads, once for each trial. It also notes whatever
 * the program did that a copy cannot do again; trials/copies/ judges that. */
#ifndef VL_COPIER_H
#define VL_COPIER_H

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* Defines a function that stands before the C library's, which its body calls as NEXT(name). */
#define WATCHED(type, name, parameters)                                                            \
    __attribute__((visibility("default"))) type watched_##name parameters __asm__(#name);          \
    type watched_##name parameters
#define NEXT(name)                                                                                 \
    __extension__({                                                                                \
        static void *_Atomic next;                                                                 \
        if (!next) next = dlsym(RTLD_NEXT, #name);                                                 \
        (__typeof__(&watched_##name))next;                                                         \
    })

/* stop.c */
extern char session_directory[PATH_MAX]; /* empty until this library has started */
extern bool is_copy;
/* Calls `visit` with each number in a folder of /proc. It allocates nothing. */
void for_each_number(const char *folder, void (*visit)(int number));

/* threads.c. The functions that run while threads stand still take no lock. */
/* Stops every other thread. Returns why they cannot be copied, or NULL. */
const char *freeze_threads(void);
/* Runs `serve` on the first thread, and then lets all of them go on. Where `serve` returns true,
 * it is in a copy, and the other threads are made again. */
void hold_threads(bool (*serve)(void));

/* notes.c */
/* Appends a letter and a text to the session's file `notes`. */
void add_note(char kind, const char *text);

/* sources.c */
void start_counting_sources(void);
/* Counting takes locks, which a thread that stands still may hold. */
void excuse_sources(bool begin);

#endif
