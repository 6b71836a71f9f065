/* What the whole library uses: errors, host memory and shape indexes. */
#ifndef VL_EXECUTABLE_SUPPORT_H
#define VL_EXECUTABLE_SUPPORT_H

#include <vramlab/executable.h>

/* The first failure of a call, which later ones do not replace. Clean-up can thus go on after it.
 */
typedef struct first_error {
    vl_status status;
    vl_error error;
} first_error;

static inline bool is_ok(const first_error *of) { return of->status == VL_OK; }
__attribute__((format(printf, 3, 4))) void note_failure(first_error *of, vl_status status,
                                                        const char *format, ...);
/* These are false, so that a check can end with `|| FAIL(...)`. */
#define FAIL(of, ...) (note_failure(of, __VA_ARGS__), false)
#define INVALID(of, ...) FAIL(of, VL_ERR_INVALID, __VA_ARGS__)
/* Takes on what the caller's allocator, lender or thunk said, and returns whether that was OK. */
bool adopt(first_error *of, vl_status status, const vl_error *error);
/* What a public function returns. */
vl_status conclude(const first_error *of, vl_error *error);

/* Zeroed; NULL, with the failure noted, if there is no room. A zeroed `host` means malloc. */
void *host_allocate(const vl_host_allocator *host, size_t count, size_t each, first_error *of);
void host_free(const vl_host_allocator *host, void *pointer);

/* Host memory that is all freed together. */
typedef struct arena {
    vl_host_allocator host;
    union arena_item *newest;
} arena;

void *arena_allocate(arena *in, size_t count, size_t each, first_error *of);
/* Followed by a zero byte. NULL stays NULL. */
void *arena_copy(arena *in, const void *items, size_t count, size_t each, first_error *of);
char *arena_text(arena *in, const char *text, first_error *of);
void arena_free(arena all);

bool is_valid_index(const vl_shape_index *index);
/* A tuple comes just before its elements. */
int compare_indexes(const vl_shape_index *a, const vl_shape_index *b);

typedef struct short_text {
    char text[256];
} short_text;

/* Such as "parameter 1 at {0, 2}". */
short_text parameter_text(int32_t parameter, const vl_shape_index *index);
short_text index_text(const vl_shape_index *index);

/* Indexed by vl_role and by vl_thunk_kind; each ends with NULL. */
extern const char *const role_names[], *const thunk_names[];

#endif
