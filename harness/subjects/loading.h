/* The allocator under test: an ops table, or a bare pair of functions dressed as one. */
#ifndef VL_LOADING_H
#define VL_LOADING_H

#include <stdbool.h>
#include <vramlab/allocator.h>

typedef struct subject_spec {
    const char *library;
    const char *alloc, *free, *release; /* symbols of a bare subject, else NULL */
    const char *declarations;           /* comma-separated */
    const char *const *options;
} subject_spec;

typedef struct subject_info {
    vl_allocator_ops ops; /* whole, with the defaults filled in */
    const char *const *options;
    /* A bare subject has no statuses and one set of state for the life of its process. */
    bool bare;
    bool process_wide;      /* a table's instances all share one such state */
    bool current_device;    /* its caller must make the device current */
    bool uncounted_release; /* its release() does not say how much it gave back */
    unsigned exclusions;    /* what it declares to be outside its contract, as bits of case.h */
    unsigned held_percent; /* the most that it holds, against its peak of live bytes; 0 if unsaid */
    char contract[32];     /* the table's, which lasts when the library is not loaded */
    void *library;         /* NULL until it is loaded */
} subject_info;

extern subject_info subject;

/* Fills in `subject`. */
vl_status open_subject(subject_spec given, vl_error *error);
/* Its part for a list such as --declare takes, or NULL. */
vl_status read_declarations(const char *list, vl_error *error);
struct link_map *link_map_of_subject(void);

static inline bool declares(unsigned capabilities) {
    return (subject.ops.capabilities & capabilities) == capabilities;
}

static inline bool excludes(unsigned any_of) { return subject.exclusions & any_of; }

/* Whether only a new process gives it a fresh state, and destroy can do no more than release. */
static inline bool is_process_wide(void) { return subject.bare || subject.process_wide; }

/* NULL past the last. */
const char *capability_name(unsigned bit);
/* The same for the bit FIRST_EXCLUSION << index. */
static inline const char *exclusion_name(unsigned index) {
    static const char *const names[] = {
        "per_thread_stream", "recycled_stream", "destroyed_stream", "coalescing",  "bare_alignment",
        "null_free",         "zero_when_full",  "thread_events",    "second_free", "steady_state"};
    return index < sizeof names / sizeof *names ? names[index] : NULL;
}
enum { FIRST_EXCLUSION = 1 << 14 };

#endif
