#include "capture.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct file_header {
    char magic[8];
    uint32_t version, chunk_bytes;
    uint64_t first_chunk, description_bytes;
} file_header;

typedef struct vl_chunk {
    uint32_t process;
    _Atomic uint32_t used; /* raised after each record is whole */
    unsigned char records[VL_CHUNK_BYTES - 8];
} vl_chunk;

typedef struct record_header {
    uint32_t type, bytes;
} record_header;

typedef struct chunk_label {
    uint64_t index; /* among its writer's chunks */
    uint32_t is_lasting;
    _Atomic uint32_t is_closed; /* its writer has gone on to another */
} chunk_label;

enum { FEWEST_CHUNKS = 8 };

static uint32_t padded_size(record_header header) {
    return (uint32_t)(sizeof header + vl_round_up(header.bytes, 8));
}

/* A new file, not a truncated one: a straggler of an earlier run may still map the old. Where the
 * file system allows, it gets its name only once it has its header, so that it always opens. */
static bool put_in_place(const char *path, const file_header *header, const char *description) {
    char unnamed[32];
    int descriptor = open(dirname(strdupa(path)), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    const bool is_named = descriptor < 0;
    if (is_named) {
        unlink(path);
        descriptor = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    }
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    bool done = file && fwrite(header, sizeof *header, 1, file) == 1 &&
                fputs(description, file) >= 0 && fflush(file) == 0;
    if (done && !is_named) {
        snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", descriptor);
        unlink(path);
        done = linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
    }
    if (file) return fclose(file) == 0 && done;
    if (descriptor >= 0) close(descriptor);
    return false;
}

vl_status vl_capture_create(vl_session *session, const char *description, vl_error *error) {
    size_t length = strlen(description);
    file_header header = {.magic = {'V', 'R', 'A', 'M', 'L', 'A', 'B', '\n'},
                          .version = VL_CAPTURE_VERSION,
                          .chunk_bytes = VL_CHUNK_BYTES,
                          .first_chunk = vl_round_up(sizeof header + length, VL_CHUNK_BYTES),
                          .description_bytes = length};
    session->capture_bytes = header.first_chunk;
    if (put_in_place(session->capture_path, &header, description)) return VL_OK;
    return vl_invalid(error, "cannot write the capture %.300s: %s", session->capture_path,
                      strerror(errno));
}

vl_status vl_capture_cap(vl_session *session, uint64_t bytes, vl_error *error) {
    const uint32_t version = VL_CAPTURE_VERSION | VL_CAPTURE_IS_CAPPED;
    const uint64_t first = session->capture_bytes;
    const uint64_t least = vl_round_up(first + FEWEST_CHUNKS * (uint64_t)VL_CHUNK_BYTES, VL_MIB);
    if (bytes < least)
        return vl_invalid(error, "a capture needs at least %" PRIu64 "M", least / VL_MIB);
    const int file = open(session->capture_path, O_WRONLY | O_CLOEXEC);
    const bool written =
        file >= 0 && pwrite(file, &version, sizeof version, offsetof(file_header, version)) > 0;
    if (!written) vl_invalid(error, "cannot write the capture: %s", strerror(errno));
    if (file >= 0) close(file);
    session->ring = (vl_ring){.first = first, .end = bytes - bytes % VL_CHUNK_BYTES, .hand = first};
    return written ? VL_OK : VL_ERR_INVALID;
}

bool vl_capture_is_crowded(const vl_session *session) {
    const vl_ring *ring = &session->ring;
    const uint64_t chunks = (ring->end - ring->first) / VL_CHUNK_BYTES;
    return ring->lasting_chunks + vl_max(chunks / 8, FEWEST_CHUNKS / 2) >= chunks;
}

static int map_chunk(int file, uint64_t offset, vl_chunk **chunk) {
    int failure = EINTR;
    while (failure == EINTR) failure = posix_fallocate(file, (off_t)offset, VL_CHUNK_BYTES);
    if (failure) return failure;
    *chunk = mmap(NULL, VL_CHUNK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
    return *chunk == MAP_FAILED ? errno : 0;
}

static void *put_record(vl_chunk *chunk, record_header header, const void *payload) {
    const uint32_t used = chunk->used;
    unsigned char *record = chunk->records + used;
    memcpy(record, &header, sizeof header);
    memcpy(record + sizeof header, payload, header.bytes);
    atomic_store_explicit(&chunk->used, used + padded_size(header), memory_order_release);
    return record + sizeof header;
}

static chunk_label *label_of(vl_chunk *chunk) {
    return (chunk_label *)(chunk->records + sizeof(record_header));
}

static bool can_be_reused(const vl_session *session, int file, uint64_t offset) {
    struct {
        uint32_t process, used;
        record_header header;
        chunk_label label;
    } start = {0};
    if (pread(file, &start, sizeof start, (off_t)offset) < 0) return false;
    return !start.used || start.label.is_closed ||
           (!start.label.is_lasting && !vl_session_process_is_alive(session, start.process));
}

/* The hand goes round the file, so it comes to a writer's chunks in the order of their writing. */
static int claim_in_ring(vl_writer *writer, int file, vl_chunk **chunk) {
    vl_session *session = writer->session;
    vl_ring *ring = &session->ring;
    int failure = EFBIG;
    vl_session_lock(session);
    for (uint64_t seen = ring->first; failure == EFBIG && seen < ring->end;
         seen += VL_CHUNK_BYTES) {
        const uint64_t offset = ring->hand;
        ring->hand = offset + VL_CHUNK_BYTES < ring->end ? offset + VL_CHUNK_BYTES : ring->first;
        if (can_be_reused(session, file, offset)) failure = map_chunk(file, offset, chunk);
    }
    if (!failure) {
        const chunk_label label = {writer->chunk_count++, writer->keeps_mapped, false};
        (*chunk)->used = 0;
        (*chunk)->process = writer->process;
        put_record(*chunk, (record_header){VL_RECORD_CHUNK_LABEL, sizeof label}, &label);
        ring->lasting_chunks += writer->keeps_mapped;
    }
    vl_session_unlock(session);
    return failure;
}

static int claim_at_end(const vl_writer *writer, int file, vl_chunk **chunk) {
    const int failure =
        map_chunk(file, atomic_fetch_add(&writer->session->capture_bytes, VL_CHUNK_BYTES), chunk);
    if (!failure) (*chunk)->process = writer->process;
    return failure;
}

/* The file is opened anew each time: a descriptor that we kept could be closed by the program. */
static vl_chunk *next_chunk(vl_writer *writer) {
    vl_session *session = writer->session;
    vl_chunk *chunk = writer->current;
    if (chunk && !writer->keeps_mapped) {
        if (session->ring.end) label_of(chunk)->is_closed = true;
        munmap(chunk, VL_CHUNK_BYTES);
    }
    if (session->first_errno) return NULL;
    const int file = open(session->capture_path, O_RDWR | O_CLOEXEC);
    const int failure = file < 0            ? errno
                        : session->ring.end ? claim_in_ring(writer, file, &chunk)
                                            : claim_at_end(writer, file, &chunk);
    if (file >= 0) close(file);
    if (failure) vl_session_fail(session, failure);
    return failure ? NULL : chunk;
}

void *vl_capture_append(vl_writer *writer, vl_record_type type, const void *payload, size_t bytes) {
    const record_header header = {.type = type, .bytes = (uint32_t)vl_min(bytes, VL_LONGEST_TEXT)};
    const vl_chunk *chunk = writer->current;
    if (!chunk || chunk->used + padded_size(header) > sizeof chunk->records)
        writer->current = next_chunk(writer);
    return writer->current ? put_record(writer->current, header, payload) : NULL;
}
