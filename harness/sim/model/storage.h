/* The bytes behind memory. Device storage takes host memory only where it has been written with
 * something other than one repeated byte, so a large card costs almost nothing. */
#ifndef VL_STORAGE_H
#define VL_STORAGE_H

#include "value_map.h"

typedef struct storage {
    unsigned char *bytes; /* NULL until needed */
    uint64_t size;
    /* For each tile of sparse storage, the byte that fills it, or -1 once it is in `bytes`. NULL
     * while all is zero, and for storage that is not sparse. */
    int16_t *uniform;
    uint64_t written; /* at most so much of `bytes` has been touched, by any owner */
    bool sparse, borrowed;
    int file; /* -1 unless it is shared with other processes */
    unsigned references;
    struct history *history; /* of accesses, for finding races */
    value_map *states;
} storage;

/* The host memory that sparse storage has taken. */
extern uint64_t resident_bytes;
extern bool keeps_spare_mappings;

static inline bool storage_is_on_host(const storage *of) { return !of->sparse && of->file < 0; }

storage *storage_sparse(uint64_t size);
/* Memory that the host can touch, aligned to a device page; NULL if the host refuses. */
storage *storage_on_host(uint64_t size);
storage *storage_borrow(void *bytes, uint64_t size);
/* Takes over a file from storage_share(); NULL if it cannot be mapped. */
storage *storage_import(int file);
/* Moves the bytes to a file that another process can map, which stays ours; -1 on failure. */
int storage_share(storage *shared);

storage *storage_retain(storage *kept);
void storage_release(storage *dropped);

/* A pointer to the storage's contents at `offset`, good for `bytes` until the next other call. */
unsigned char *storage_bytes(storage *of, uint64_t offset, uint64_t bytes);

bool storage_holds_only(const storage *of, uint64_t offset, uint64_t bytes, uint8_t byte);

/* These move contents, and leave states alone. */
void storage_read(storage *from, uint64_t offset, void *data, uint64_t bytes);
void storage_write(storage *to, uint64_t offset, const void *data, uint64_t bytes);
/* Gives back what host memory it can. The range's contents are then undefined. */
void storage_discard(storage *of, uint64_t offset, uint64_t bytes);
void storage_copy(storage *to, uint64_t to_offset, storage *from, uint64_t from_offset,
                  uint64_t bytes);
/* Repeats the low `element_bytes` of `value`. */
void storage_fill(storage *to, uint64_t offset, uint64_t bytes, uint32_t value,
                  unsigned element_bytes);

#endif
