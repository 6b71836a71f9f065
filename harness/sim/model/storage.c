#include "storage.h"

#include "ordering.h"

#include <sys/mman.h>
#include <unistd.h>

/* Below this, malloc is quicker than a mapping and wastes less. */
#define MAPPED_FROM (64 * VL_KIB)
/* A small write into a filled range costs one tile of host memory. */
#define TILE_BYTES (128 * VL_KIB)
/* Writable pages count against `ulimit -d` and strict overcommit even if they are never touched, so
 * large storage becomes writable a step at a time. Smaller steps could use up the host's mappings.
 */
#define WRITABLE_STEP (8 * VL_MIB)

uint64_t resident_bytes;

static storage *new_storage(void *bytes, uint64_t size) {
    storage *made = NEW(storage);
    *made = (storage){.bytes = bytes, .size = size, .file = -1, .references = 1};
    return made;
}

static unsigned char *map_bytes(uint64_t size, int file, bool writable) {
    const int flags = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    void *bytes = mmap(NULL, size, writable ? PROT_READ | PROT_WRITE : PROT_NONE, flags, file, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

storage *storage_sparse(uint64_t size) {
    storage *made = new_storage(NULL, size);
    made->sparse = true;
    return made;
}

storage *storage_on_host(uint64_t size) {
    if (size > PTRDIFF_MAX) return NULL;
    size = vl_round_up(size, VL_PAGE_BYTES);
    unsigned char *start = map_bytes(size + VL_PAGE_BYTES, -1, true);
    if (!start) {
        note_lack_of_addresses(size);
        return NULL;
    }
    uint64_t lead = vl_round_up((uintptr_t)start, VL_PAGE_BYTES) - (uintptr_t)start;
    if (lead) munmap(start, lead);
    munmap(start + lead + size, VL_PAGE_BYTES - lead);
    return new_storage(start + lead, size);
}

storage *storage_borrow(void *bytes, uint64_t size) {
    storage *made = new_storage(bytes, size);
    made->borrowed = true;
    return made;
}

/* The file holds the states, and then the contents. */
storage *storage_import(int file) {
    off_t size = lseek(file, 0, SEEK_END);
    unsigned char *bytes = size > SHARED_MAP_BYTES ? map_bytes((uint64_t)size, file, true) : NULL;
    if (!bytes) {
        close(file);
        return NULL;
    }
    storage *made = new_storage(bytes + SHARED_MAP_BYTES, (uint64_t)size - SHARED_MAP_BYTES);
    made->states = (value_map *)bytes;
    made->file = file;
    return made;
}

static uint64_t rest_of_tile(const storage *of, uint64_t offset) {
    return vl_min(TILE_BYTES - offset % TILE_BYTES, of->size - offset);
}

static void free_bytes(storage *dying) {
    for (uint64_t tile = 0; dying->bytes && dying->uniform && tile < dying->size;
         tile += TILE_BYTES) {
        if (dying->uniform[tile / TILE_BYTES] < 0) resident_bytes -= rest_of_tile(dying, tile);
    }
    if (dying->file >= 0)
        munmap(dying->states, SHARED_MAP_BYTES + dying->size);
    else if (dying->sparse && dying->size < MAPPED_FROM)
        free(dying->bytes);
    else if (dying->bytes && !dying->borrowed)
        munmap(dying->bytes, dying->size);
    free(dying->uniform);
    dying->uniform = NULL;
}

static int uniform_byte(const storage *of, uint64_t offset) {
    return !of->sparse ? -1 : of->uniform ? of->uniform[offset / TILE_BYTES] : 0;
}

int storage_share(storage *shared) {
    if (shared->file >= 0) return shared->file;
    int file = memfd_create("vramlab", MFD_CLOEXEC);
    if (file < 0) return -1;
    const off_t file_bytes = (off_t)(SHARED_MAP_BYTES + shared->size);
    storage *moved = ftruncate(file, file_bytes) == 0 ? storage_import(file) : NULL;
    if (!moved) return -1;
    for (uint64_t offset = 0; offset < shared->size; offset += TILE_BYTES) {
        if (uniform_byte(shared, offset) != 0)
            storage_copy(moved, offset, shared, offset, vl_min(TILE_BYTES, shared->size - offset));
    }
    free_bytes(shared);
    shared->bytes = moved->bytes;
    shared->states = value_map_share(shared->states, moved->states);
    shared->sparse = false;
    shared->file = file;
    free(moved);
    return file;
}

storage *storage_retain(storage *kept) {
    kept->references++;
    return kept;
}

void storage_release(storage *dropped) {
    if (!dropped || --dropped->references) return;
    free_bytes(dropped);
    if (dropped->file >= 0)
        close(dropped->file);
    else
        free(dropped->states);
    forget_history(dropped->history);
    free(dropped);
}

static int16_t *tile_state(storage *of, uint64_t offset) {
    if (!of->uniform)
        of->uniform = model_allocate((of->size / TILE_BYTES + 1) * sizeof *of->uniform);
    return &of->uniform[offset / TILE_BYTES];
}

/* Makes the tile at `offset` real. */
static unsigned char *resident(storage *of, uint64_t offset) {
    int byte = uniform_byte(of, offset);
    if (byte < 0) return of->bytes + offset;
    if (!of->bytes)
        of->bytes = of->size < MAPPED_FROM ? model_allocate(of->size)
                                           : map_bytes(of->size, -1, of->size <= WRITABLE_STEP);
    if (!of->bytes) vl_model_out_of_memory();
    const uint64_t tile = offset - offset % TILE_BYTES, step = offset - offset % WRITABLE_STEP;
    if (of->size > WRITABLE_STEP &&
        mprotect(of->bytes + step, vl_min(WRITABLE_STEP, of->size - step), PROT_READ | PROT_WRITE))
        vl_model_out_of_memory();
    resident_bytes += rest_of_tile(of, tile);
    if (byte) memset(of->bytes + tile, byte, rest_of_tile(of, tile));
    *tile_state(of, offset) = -1;
    return of->bytes + offset;
}

/* Within one tile. */
static void fill_piece(storage *to, uint64_t offset, uint64_t bytes, int byte) {
    if (uniform_byte(to, offset) == byte) return;
    if (!to->sparse || bytes < TILE_BYTES) {
        memset(resident(to, offset), byte, bytes);
        return;
    }
    if (uniform_byte(to, offset) < 0) {
        madvise(to->bytes + offset, TILE_BYTES, MADV_DONTNEED);
        resident_bytes -= TILE_BYTES;
    }
    *tile_state(to, offset) = (int16_t)byte;
}

unsigned char *storage_bytes(storage *of, uint64_t offset, uint64_t bytes) {
    for (uint64_t at = offset; at < offset + bytes; at += rest_of_tile(of, at)) resident(of, at);
    return resident(of, offset);
}

bool storage_holds_only(const storage *of, uint64_t offset, uint64_t bytes, uint8_t byte) {
    for (uint64_t piece = 0; bytes; offset += piece, bytes -= piece) {
        piece = vl_min(bytes, rest_of_tile(of, offset));
        const int uniform = uniform_byte(of, offset);
        if (uniform >= 0 ? uniform != byte
                         : of->bytes[offset] != byte ||
                               memcmp(of->bytes + offset, of->bytes + offset + 1, piece - 1) != 0)
            return false;
    }
    return true;
}

void storage_read(storage *from, uint64_t offset, void *data, uint64_t bytes) {
    storage_copy(&(storage){.bytes = data, .size = bytes}, 0, from, offset, bytes);
}

void storage_write(storage *to, uint64_t offset, const void *data, uint64_t bytes) {
    const unsigned char *next = data;
    for (uint64_t piece = 0; bytes; next += piece, offset += piece, bytes -= piece) {
        piece = vl_min(bytes, rest_of_tile(to, offset));
        if (!memcmp(next, next + 1, piece - 1))
            fill_piece(to, offset, piece, *next);
        else
            memcpy(resident(to, offset), next, piece);
    }
}

void storage_discard(storage *of, uint64_t offset, uint64_t bytes) {
    if (!of->sparse || !of->bytes) return;
    for (uint64_t tile = vl_round_up(offset, TILE_BYTES); tile + TILE_BYTES <= offset + bytes;
         tile += TILE_BYTES)
        fill_piece(of, tile, TILE_BYTES, 0);
}

void storage_copy(storage *to, uint64_t to_offset, storage *from, uint64_t from_offset,
                  uint64_t bytes) {
    for (uint64_t piece = 0; bytes; to_offset += piece, from_offset += piece, bytes -= piece) {
        piece = vl_min(bytes, vl_min(rest_of_tile(to, to_offset), rest_of_tile(from, from_offset)));
        int byte = uniform_byte(from, from_offset);
        if (byte >= 0)
            fill_piece(to, to_offset, piece, byte);
        else
            memmove(resident(to, to_offset), from->bytes + from_offset, piece);
    }
}

void storage_fill(storage *to, uint64_t offset, uint64_t bytes, uint32_t value,
                  unsigned element_bytes) {
    bool one_byte = !memcmp(&value, (char *)&value + 1, element_bytes - 1);
    for (uint64_t piece = 0; bytes; offset += piece, bytes -= piece) {
        piece = vl_min(bytes, rest_of_tile(to, offset));
        if (one_byte) {
            fill_piece(to, offset, piece, (int)(value & 0xff));
            continue;
        }
        unsigned char *start = resident(to, offset);
        for (uint64_t i = 0; i < piece; i += element_bytes)
            memcpy(start + i, &value, element_bytes);
    }
}
