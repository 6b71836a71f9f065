#include "storage.h"

#include "ordering.h"

#include <sys/mman.h>
#include <unistd.h>

/* Below this, malloc is quicker than a mapping and wastes less. */
#define MAPPED_FROM (64 * VL_KIB)
/* A small write into a filled range costs one tile of host memory. */
#define TILE_BYTES (16 * VL_KIB)
/* Writable pages count against `ulimit -d` and strict overcommit even if they are never touched, so
 * large storage becomes writable a step at a time. Smaller steps could use up the host's mappings.
 */
#define WRITABLE_STEP (8 * VL_MIB)

/* A mapping is kept for later storage of its size, until so much of it has been written. */
#define MOST_WRITTEN_IN_A_SPARE (512 * VL_KIB)

uint64_t resident_bytes;
bool keeps_spare_mappings;

/* Zeroed. To map, fault in and unmap a few pages costs far more than to clear them. */
static struct spare {
    unsigned char *bytes;
    uint64_t size, written;
} spares[8];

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

static void keep_as_spare(const storage *dying) {
    static size_t kept;
    struct spare *place = spares;
    while (place < spares + VL_COUNT(spares) && place->bytes) place++;
    if (place == spares + VL_COUNT(spares)) place = &spares[kept++ % VL_COUNT(spares)];
    if (place->bytes) munmap(place->bytes, place->size);
    *place = (struct spare){dying->bytes, dying->size, dying->written};
}

static unsigned char *new_bytes(storage *of) {
    if (of->size < MAPPED_FROM) return model_allocate(of->size);
    for (struct spare *next = spares; next < spares + VL_COUNT(spares); next++) {
        const struct spare taken = *next;
        if (taken.size != of->size) continue;
        *next = (struct spare){0};
        of->written = taken.written;
        return taken.bytes;
    }
    return map_bytes(of->size, -1, of->size <= WRITABLE_STEP);
}

static void free_bytes(storage *dying) {
    const bool is_spare = keeps_spare_mappings && dying->sparse && dying->bytes &&
                          dying->size >= MAPPED_FROM && dying->size <= WRITABLE_STEP &&
                          dying->written <= MOST_WRITTEN_IN_A_SPARE;
    for (uint64_t tile = 0; dying->bytes && dying->uniform && tile < dying->size;
         tile += TILE_BYTES) {
        if (dying->uniform[tile / TILE_BYTES] >= 0) continue;
        resident_bytes -= rest_of_tile(dying, tile);
        if (is_spare) memset(dying->bytes + tile, 0, rest_of_tile(dying, tile));
    }
    if (is_spare)
        keep_as_spare(dying);
    else if (dying->file >= 0)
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

/* How many of these bytes lie in tiles that are in the first one's state. */
static uint64_t alike_bytes(const storage *of, uint64_t offset, uint64_t bytes) {
    if (!of->sparse || !of->uniform) return bytes;
    const int16_t *first = &of->uniform[offset / TILE_BYTES], *next = first + 1;
    const int16_t *last = &of->uniform[(offset + bytes - 1) / TILE_BYTES];
    while (next <= last && *next == *first) next++;
    return vl_min(bytes, (uint64_t)(next - of->uniform) * TILE_BYTES - offset);
}

int storage_share(storage *shared) {
    if (shared->file >= 0) return shared->file;
    int file = memfd_create("vramlab", MFD_CLOEXEC);
    if (file < 0) return -1;
    const off_t file_bytes = (off_t)(SHARED_MAP_BYTES + shared->size);
    storage *moved = ftruncate(file, file_bytes) == 0 ? storage_import(file) : NULL;
    if (!moved) return -1;
    for (uint64_t offset = 0, piece = 0; offset < shared->size; offset += piece) {
        piece = alike_bytes(shared, offset, shared->size - offset);
        if (uniform_byte(shared, offset) != 0) storage_copy(moved, offset, shared, offset, piece);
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
    if (!of->bytes) of->bytes = new_bytes(of);
    if (!of->bytes) vl_model_out_of_memory();
    const uint64_t tile = offset - offset % TILE_BYTES, step = offset - offset % WRITABLE_STEP;
    const bool follows_a_real_tile = tile > step && uniform_byte(of, tile - 1) < 0;
    if (of->size > WRITABLE_STEP && !follows_a_real_tile &&
        mprotect(of->bytes + step, vl_min(WRITABLE_STEP, of->size - step), PROT_READ | PROT_WRITE))
        vl_model_out_of_memory();
    resident_bytes += rest_of_tile(of, tile);
    of->written += TILE_BYTES;
    if (byte) memset(of->bytes + tile, byte, rest_of_tile(of, tile));
    *tile_state(of, offset) = -1;
    return of->bytes + offset;
}

/* Whole tiles of mapped storage, which give their host memory back. */
static void fill_tiles(storage *to, uint64_t offset, uint64_t bytes, int byte) {
    if (!to->uniform && !byte) return;
    int16_t *states = tile_state(to, offset);
    uint64_t real = 0;
    for (uint64_t i = 0; i < bytes / TILE_BYTES; i++) {
        real += states[i] < 0;
        states[i] = (int16_t)byte;
    }
    if (real) madvise(to->bytes + offset, bytes, MADV_DONTNEED);
    resident_bytes -= real * TILE_BYTES;
}

static void fill_bytes(storage *to, uint64_t offset, uint64_t bytes, int byte) {
    const bool keeps_tiles = to->sparse && to->size >= MAPPED_FROM;
    for (uint64_t piece = 0; bytes; offset += piece, bytes -= piece) {
        piece = vl_min(bytes, rest_of_tile(to, offset));
        if (keeps_tiles && piece == TILE_BYTES)
            fill_tiles(to, offset, piece = bytes - bytes % TILE_BYTES, byte);
        else if (uniform_byte(to, offset) != byte)
            memset(resident(to, offset), byte, piece);
    }
}

unsigned char *storage_bytes(storage *of, uint64_t offset, uint64_t bytes) {
    for (uint64_t at = offset, end = offset + bytes; at < end;) {
        const bool is_real = uniform_byte(of, at) < 0;
        resident(of, at);
        at += is_real ? alike_bytes(of, at, end - at) : rest_of_tile(of, at);
    }
    return resident(of, offset);
}

bool storage_holds_only(const storage *of, uint64_t offset, uint64_t bytes, uint8_t byte) {
    for (uint64_t piece = 0; bytes; offset += piece, bytes -= piece) {
        piece = alike_bytes(of, offset, bytes);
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
            fill_bytes(to, offset, piece, *next);
        else
            memcpy(resident(to, offset), next, piece);
    }
}

void storage_discard(storage *of, uint64_t offset, uint64_t bytes) {
    const uint64_t start = vl_round_up(offset, TILE_BYTES);
    const uint64_t whole = vl_subtract(offset + bytes, start) / TILE_BYTES * TILE_BYTES;
    if (of->sparse && of->bytes && of->size >= MAPPED_FROM) fill_tiles(of, start, whole, 0);
}

void storage_copy(storage *to, uint64_t to_offset, storage *from, uint64_t from_offset,
                  uint64_t bytes) {
    for (uint64_t piece = 0; bytes; to_offset += piece, from_offset += piece, bytes -= piece) {
        const int byte = uniform_byte(from, from_offset);
        piece = alike_bytes(from, from_offset, bytes);
        if (byte >= 0)
            fill_bytes(to, to_offset, piece, byte);
        else
            memmove(storage_bytes(to, to_offset, piece), from->bytes + from_offset, piece);
    }
}

void storage_fill(storage *to, uint64_t offset, uint64_t bytes, uint32_t value,
                  unsigned element_bytes) {
    if (!memcmp(&value, (char *)&value + 1, element_bytes - 1)) {
        fill_bytes(to, offset, bytes, (int)(value & 0xff));
        return;
    }
    for (uint64_t piece = 0; bytes; offset += piece, bytes -= piece) {
        piece = vl_min(bytes, rest_of_tile(to, offset));
        unsigned char *start = resident(to, offset);
        for (uint64_t i = 0; i < piece; i += element_bytes)
            memcpy(start + i, &value, element_bytes);
    }
}
