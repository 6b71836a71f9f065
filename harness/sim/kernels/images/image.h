/* A module's image: the names in it, and the PTX behind them. */
#ifndef VL_IMAGE_H
#define VL_IMAGE_H

#include "sim/kernels/api.h"
#include "sim/kernels/support.h"

#define MOST_IMAGE_BYTES VL_GIB /* of one part, uncompressed */
/* The address of a device function is this plus 16 times its symbol's index. */
#define FUNCTION_ADDRESSES ((uint64_t)0xf4 << 40)

#define DEVICE_RUNTIME_PREFIX "__cudaCDP2"

typedef struct source_file {
    uint64_t number;
    const char *path;
} source_file;

/* One text of PTX. Separate compilation gives an image several. */
typedef struct unit {
    const char *ptx;
    int architecture;
    bool is_plain; /* given as text, so no compiler of NVIDIA's has accepted it yet */
    name_map names;
    LIST(source_file) files;
} unit;

/* An address in an initial value, before the parts are linked. */
typedef struct named_address {
    text name;
    vl_relocation relocation;
} named_address;

typedef struct symbol {
    vl_symbol public; /* first, so that one converts to the other */
    size_t index;
    unit *unit;            /* NULL if only a cubin has it */
    const char *signature; /* of a function: the text after .entry or .func */
    const char *body;      /* NULL if it is only declared */
    bool is_external, is_visible, address_taken;
    uint32_t alignment;
    LIST(uint8_t) initial;
    LIST(named_address) addresses;
    struct program *program;
} symbol;

struct vl_image {
    int capability;
    arena memory;
    LIST(unit *) units;
    LIST(symbol *) symbols;
    name_map names; /* every definition; the visible one, where parts share a name */
    unsigned imports;
    bool knows_addresses_taken;
    char error[VL_KERNEL_TEXT_BYTES];
};

/* image.c */
vl_image *new_image(int capability);
vl_image_status add_to_image(vl_image *image, const void *data, size_t size);
vl_image_status link_image(vl_image *image, bool strict);
void free_image(vl_image *image);
void add_to_bundle(char **bundle, size_t *bundle_size, const void *data, size_t size);
unsigned import_named(text name);
/* "Malloc" for each spelling of the device's cudaMalloc. Empty for what is not the runtime's. */
text runtime_function_named(const char *name);
symbol *new_symbol(vl_image *image, text name, vl_symbol_kind kind);
/* What the name means in that unit. A declaration is the answer only if nothing defines it. */
symbol *resolve_name(const vl_image *image, const unit *in, text name);
vl_image_status refuse_image(vl_image *image, const char *why);

/* fat_binary.c */
bool is_fat_binary(uint32_t magic);
bool is_fat_wrapper(uint32_t magic);
vl_image_status add_fat_binary(vl_image *image, const void *data, size_t size);
vl_image_status add_fat_wrapper(vl_image *image, const void *data);

/* cubin.c */
vl_image_status add_cubin(vl_image *image, const void *data, size_t size, int architecture);

/* ptx/declarations.c. The image must own the text. */
vl_image_status add_ptx(vl_image *image, const char *ptx, bool is_plain);

#endif
