/* A fat binary holds one module several times: as PTX and as cubins, for several architectures. */
#include "image.h"

#include <lz4.h>
#include <zstd.h>

enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2 };
enum { PACKED_BY_LZ4 = 0x2000, PACKED_BY_ZSTD = 0x8000 };

typedef struct fat_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t bytes; /* after the header */
} fat_header;

typedef struct fat_entry {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t bytes; /* after the header, with padding */
    uint32_t packed_bytes, options_offset;
    uint16_t minor, major;
    uint32_t architecture, name_offset, name_bytes;
    uint64_t flags, unused, unpacked_bytes;
} fat_entry;

/* As <fatbinary_section.h> declares it. */
typedef struct fat_wrapper {
    uint32_t magic, version;
    const void *data;
    const void *const *parts; /* in version 2, the objects that were linked, up to a null */
} fat_wrapper;

typedef struct choice {
    fat_entry entry;
    const char *payload; /* NULL if there is none of this kind */
} choice;

bool is_fat_binary(uint32_t magic) { return magic == 0xba55ed50U; }
bool is_fat_wrapper(uint32_t magic) { return magic == 0x466243b1U; }

static size_t measure_fat_binary(const void *data) {
    fat_header header;
    memcpy(&header, data, sizeof header);
    return vl_add(header.header_bytes, header.bytes);
}

/* The newest that the card can run. Failing that, the oldest: the simulated card is often not the
 * one that the program was built for. */
static bool suits_better(uint32_t architecture, uint32_t other, uint32_t capability) {
    if ((architecture <= capability) != (other <= capability)) return architecture <= capability;
    return architecture <= capability ? architecture > other : architecture < other;
}

static bool choose(const vl_image *image, const char *data, size_t size, int kind, choice *chosen) {
    fat_header header;
    *chosen = (choice){0};
    if (size < sizeof header) return false;
    memcpy(&header, data, sizeof header);
    const uint64_t end = measure_fat_binary(data);
    if (!is_fat_binary(header.magic) || header.header_bytes < sizeof header || end > size ||
        end > 16 * MOST_IMAGE_BYTES)
        return false;
    for (uint64_t at = header.header_bytes; at < end;) {
        fat_entry entry;
        if (end - at < sizeof entry) return false;
        memcpy(&entry, data + at, sizeof entry);
        const uint64_t bytes = vl_add(entry.header_bytes, entry.bytes);
        if (entry.header_bytes < sizeof entry || bytes > end - at) return false;
        if (entry.kind == kind &&
            (!chosen->payload || suits_better(entry.architecture, chosen->entry.architecture,
                                              (uint32_t)image->capability)))
            *chosen = (choice){entry, data + at + entry.header_bytes};
        at += bytes;
    }
    return true;
}

/* From malloc, with a zero byte after it. NULL if it is damaged. */
static char *unpack(const choice *chosen, size_t *size) {
    const fat_entry *entry = &chosen->entry;
    const bool is_packed = entry->flags & (PACKED_BY_LZ4 | PACKED_BY_ZSTD);
    *size = is_packed ? entry->unpacked_bytes : entry->bytes;
    if (*size > MOST_IMAGE_BYTES ||
        (is_packed && entry->packed_bytes > vl_min(entry->bytes, MOST_IMAGE_BYTES)))
        return NULL;
    char *bytes = must_have(malloc(*size + 1));
    size_t made = *size;
    if (entry->flags & PACKED_BY_ZSTD)
        made = ZSTD_decompress(bytes, *size, chosen->payload, entry->packed_bytes);
    else if (is_packed)
        made = (size_t)LZ4_decompress_safe(chosen->payload, bytes, (int)entry->packed_bytes,
                                           (int)*size);
    else
        memcpy(bytes, chosen->payload, *size);
    if (made > *size) { /* as both libraries' errors are */
        free(bytes);
        return NULL;
    }
    bytes[ *size = made] = '\0';
    return bytes;
}

/* Sets `found` to whether there is an entry of that kind. */
static vl_image_status add_entry(vl_image *image, const void *data, size_t size, int kind,
                                 bool *found) {
    choice chosen;
    if (!choose(image, data, size, kind, &chosen))
        return refuse_image(image, "the fat binary's headers are damaged");
    *found = chosen.payload;
    if (!*found) return VL_IMAGE_READ;
    char *bytes = unpack(&chosen, &size);
    if (!bytes) {
        refuse_image(image, "part of the fat binary cannot be decompressed");
        return VL_IMAGE_CANNOT_UNPACK;
    }
    if (kind == ENTRY_PTX) return add_ptx(image, arena_keep(&image->memory, bytes), false);
    const vl_image_status status = add_cubin(image, bytes, size, (int)chosen.entry.architecture);
    free(bytes);
    return status;
}

vl_image_status add_fat_binary(vl_image *image, const void *data, size_t size) {
    bool found = false;
    const vl_image_status status = add_entry(image, data, size, ENTRY_PTX, &found);
    if (status || found) return status;
    const vl_image_status second = add_entry(image, data, size, ENTRY_CUBIN, &found);
    if (second || found) return second;
    refuse_image(image, "the fat binary holds neither PTX nor a cubin");
    return VL_IMAGE_EMPTY;
}

/* The device linker makes only a cubin, but the objects that it linked still hold their PTX. */
vl_image_status add_fat_wrapper(vl_image *image, const void *data) {
    const fat_wrapper *wrapper = data;
    if (!wrapper->data) return refuse_image(image, "the fat binary's wrapper is empty");
    if (wrapper->version != 2 || !wrapper->parts)
        return add_fat_binary(image, wrapper->data, SIZE_MAX);
    bool all_have_ptx = *wrapper->parts;
    for (const void *const *part = wrapper->parts; *part; part++) {
        bool found = false;
        const vl_image_status status = add_entry(image, *part, SIZE_MAX, ENTRY_PTX, &found);
        if (status) return status;
        all_have_ptx &= found;
    }
    return all_have_ptx ? VL_IMAGE_READ : add_fat_binary(image, wrapper->data, SIZE_MAX);
}
