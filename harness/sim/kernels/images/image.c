#include "image.h"

#include "sim/kernels/ptx/program.h"

#include <elf.h>
#include <stdio.h>

vl_image *new_image(int capability) {
    vl_image *image = zeroed(sizeof *image);
    image->capability = capability;
    return image;
}

void free_image(vl_image *image) {
    EACH(each, image->symbols) {
        free_program((*each)->program);
        FREE_LIST((*each)->initial);
        FREE_LIST((*each)->addresses);
    }
    EACH(each, image->units) {
        free((*each)->names.entries);
        FREE_LIST((*each)->files);
    }
    FREE_LIST(image->symbols);
    FREE_LIST(image->units);
    free(image->names.entries);
    arena_clear(&image->memory);
    free(image);
}

vl_image_status refuse_image(vl_image *image, const char *why) {
    snprintf(image->error, sizeof image->error, "%s", why);
    return VL_IMAGE_INVALID;
}

symbol *new_symbol(vl_image *image, text name, vl_symbol_kind kind) {
    symbol *made = arena_take(&image->memory, sizeof *made);
    made->public = (vl_symbol){.name = arena_copy(&image->memory, name), .kind = kind};
    made->index = image->symbols.count;
    return *APPEND(image->symbols) = made;
}

symbol *resolve_name(const vl_image *image, const unit *in, text name) {
    symbol *own = map_find(&in->names, name);
    if (!own || (!own->is_external && !own->is_visible)) return own;
    symbol *shared = map_find(&image->names, name);
    return shared && shared->is_visible ? shared : own;
}

/* No magic number holds a zero byte, so a short text is not read past its end. */
static uint32_t magic_of(const void *data) {
    uint32_t magic = 0;
    memcpy(&magic, data, strnlen(data, sizeof magic));
    return magic;
}

static bool is_cubin(uint32_t magic) { return !memcmp(&magic, ELFMAG, SELFMAG); }

unsigned import_named(text name) {
    if (text_is(name, "vprintf")) return VL_IMPORTS_PRINTF;
    if (text_is(name, "__assertfail")) return VL_IMPORTS_ASSERT;
    return is_among(name, "malloc free") ? VL_IMPORTS_HEAP : 0;
}

text runtime_function_named(const char *name) {
    static const char *const prefixes[] = {DEVICE_RUNTIME_PREFIX, "cuda"};
    for (size_t i = 0; i < VL_COUNT(prefixes); i++) {
        const size_t length = strlen(prefixes[i]);
        if (!strncmp(name, prefixes[i], length))
            return (text){name + length, strcspn(name + length, "_")};
    }
    return text_of("");
}

/* The linker's bundle is this, then each part after its size and before a zero byte. A size of
 * zero ends it. */
static const char bundle_magic[8] = {0x7f, 'v', 'l', 'b'};

void add_to_bundle(char **bundle, size_t *bundle_size, const void *data, size_t size) {
    const size_t start = *bundle ? *bundle_size - sizeof size : sizeof bundle_magic;
    *bundle_size = start + 2 * sizeof size + size + 1;
    *bundle = memcpy(must_have(realloc(*bundle, *bundle_size)), bundle_magic, sizeof bundle_magic);
    char *end = mempcpy(mempcpy(*bundle + start, &size, sizeof size), data, size);
    memset(end, 0, sizeof size + 1);
}

static vl_image_status add_part(vl_image *image, const void *data, size_t size) {
    const uint32_t magic = magic_of(data);
    if (is_fat_binary(magic)) return add_fat_binary(image, data, size);
    /* A wrapper holds pointers, so it cannot come from a file. */
    if (is_fat_wrapper(magic) && size == SIZE_MAX) return add_fat_wrapper(image, data);
    if (is_cubin(magic)) return add_cubin(image, data, size, image->capability);
    if (!strstr(data, ".version"))
        return refuse_image(image, "it is not PTX, a cubin or a fat binary");
    return add_ptx(image, arena_copy(&image->memory, text_of(data)), true);
}

static vl_image_status add_bundle(vl_image *image, const char *data, size_t size) {
    for (size_t at = sizeof bundle_magic, part = 0; at + sizeof part <= size; at += part + 1) {
        memcpy(&part, data + at, sizeof part);
        at += sizeof part;
        if (!part) return VL_IMAGE_READ;
        if (part >= vl_min(size - at, MOST_IMAGE_BYTES) || data[at + part]) break;
        const vl_image_status status = add_part(image, data + at, part);
        if (status) return status;
    }
    return refuse_image(image, "what the linker made is damaged");
}

vl_image_status add_to_image(vl_image *image, const void *data, size_t size) {
    return magic_of(data) == magic_of(bundle_magic) ? add_bundle(image, data, size)
                                                    : add_part(image, data, size);
}

/* PTX comes before a cubin, a visible name before a private one, and otherwise the first stays. */
static int rank_of(const symbol *one) { return !one ? 0 : !one->unit ? 1 : 2 + one->is_visible; }

static void link_initial_value(vl_image *image, symbol *variable) {
    vl_relocation *kept = arena_take(&image->memory, variable->addresses.count * sizeof *kept);
    vl_symbol *public = &variable->public;
    public->relocations = kept;
    EACH(address, variable->addresses) {
        symbol *target = resolve_name(image, variable->unit, address->name);
        const vl_relocation *place = &address->relocation;
        if (target && target->public.kind == VL_SYMBOL_VARIABLE && !target->is_external) {
            kept[public->relocation_count] = *place;
            kept[public->relocation_count++].target = &target->public;
        } else if (target && target->signature) {
            const uint64_t value = (FUNCTION_ADDRESSES + 16 * target->index) >> 8 * place->first;
            memcpy(variable->initial.items + place->offset, &value, place->bytes);
            target->address_taken = true;
        } else {
            public->has_unknown_value = true;
        }
    }
}

static vl_image_status check_function(vl_image *image, symbol *function) {
    program *tried = build_program(image, function);
    const bool is_malformed = tried->is_malformed;
    if (is_malformed) snprintf(image->error, sizeof image->error, "%s", tried->problem);
    free_program(tried);
    return is_malformed ? VL_IMAGE_INVALID_PTX : VL_IMAGE_READ;
}

vl_image_status link_image(vl_image *image, bool strict) {
    EACH(each, image->symbols) {
        const text name = text_of((*each)->public.name);
        if (!(*each)->is_external && rank_of(*each) > rank_of(map_find(&image->names, name)))
            map_set(&image->names, name, *each);
    }
    EACH(each, image->symbols) {
        if ((*each)->is_external && (*each)->signature)
            image->imports |= import_named(text_of((*each)->public.name));
        if ((*each)->addresses.count && !(*each)->is_external) link_initial_value(image, *each);
    }
    EACH(each, image->symbols) {
        const bool is_due = strict && (*each)->body && (*each)->unit->is_plain &&
                            (*each)->public.kind == VL_SYMBOL_KERNEL;
        if (is_due && check_function(image, *each)) return VL_IMAGE_INVALID_PTX;
    }
    return VL_IMAGE_READ;
}
