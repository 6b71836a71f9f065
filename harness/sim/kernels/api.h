/* What the device model asks of libvramlab_kernels.so, which reads modules' images and runs their
 * PTX. The library knows no CUDA call and keeps no lock: the model calls it under its own. */
#ifndef VL_KERNELS_API_H
#define VL_KERNELS_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The values are the driver's error codes. */
typedef enum vl_image_status {
    VL_IMAGE_READ = 0,
    VL_IMAGE_INVALID = 200,
    VL_IMAGE_EMPTY = 209,
    VL_IMAGE_INVALID_PTX = 218,
    VL_IMAGE_PTX_TOO_NEW = 222,
    VL_IMAGE_BEYOND_US = 801, /* it may be sound, but we cannot read it */
    VL_IMAGE_CANNOT_UNPACK = 999
} vl_image_status;

enum { VL_KERNEL_TEXT_BYTES = 240, VL_MOST_PARAMETER_BYTES = 32764 };

typedef struct vl_image vl_image;
typedef struct vl_symbol vl_symbol;

typedef enum vl_symbol_kind {
    VL_SYMBOL_KERNEL,
    VL_SYMBOL_VARIABLE, /* in global or constant memory */
    VL_SYMBOL_FUNCTION,
    VL_SYMBOL_SHARED
} vl_symbol_kind;

typedef struct vl_parameter {
    uint32_t offset, bytes;
} vl_parameter;

/* Part of an initial value: `bytes` of the address of `target`, from its byte number `first`. */
typedef struct vl_relocation {
    const vl_symbol *target;
    uint64_t offset, addend;
    unsigned first, bytes;
} vl_relocation;

struct vl_symbol {
    const char *name;
    vl_symbol_kind kind;
    uint64_t bytes; /* of a variable, or of a kernel's parameters */
    void *user;     /* the caller's own */

    bool managed, constant;
    bool has_unknown_value; /* it starts as an address within machine code */
    const uint8_t *initial; /* zeros follow it */
    uint64_t initial_bytes;
    const vl_relocation *relocations;
    size_t relocation_count;

    const vl_parameter *parameters;
    size_t parameter_count;
    int architecture;                          /* 90 for compute_90 */
    uint32_t most_threads;                     /* from launch bounds, or 0 */
    uint32_t exact_block[3], exact_cluster[3]; /* 0 unless the kernel requires one shape */
    uint32_t registers;                        /* 0 unless a cubin gave them */
    uint32_t compiled_shared, compiled_stack, code_bytes; /* the same */
};

/* Where an address comes from. Each lower bit stands for an 8-byte word of the parameters. */
#define VL_FROM_ANYWHERE ((uint64_t)1 << 63)
#define VL_FROM_VARIABLE ((uint64_t)1 << 62)
#define VL_FROM_CHIP ((uint64_t)1 << 61) /* shared or local memory */
enum { VL_TRACED_WORDS = 61 };

/* What code takes from the driver. The model charges a context for each. */
enum { VL_IMPORTS_PRINTF = 1, VL_IMPORTS_ASSERT = 2, VL_IMPORTS_HEAP = 4 };

/* A kernel, with all that it calls, ready to run. */
typedef struct vl_code {
    const char *obstacle; /* why it cannot run, and the cure; NULL if it can */
    uint32_t shared_bytes, local_bytes;
    const vl_symbol *const *variables;
    size_t variable_count;
    const uint64_t *store_origins; /* of the address of each store to global memory */
    size_t store_count;
    unsigned imports;
    bool has_atomics;
} vl_code;

enum { VL_WINDOW_BYTES = 4 << 20 };

/* What lies in one allocation of an aligned VL_WINDOW_BYTES of addresses, as host memory. */
typedef struct vl_window {
    uint64_t address, bytes;
    unsigned char *host;
    uint64_t allocation; /* where that starts; 0 for a mapping, which may run on into the next */
    bool writable;
    bool is_shared; /* the host, or another process, may change it while the kernel runs */
    /* NULL, or a bit for each byte from address & ~63 that is set where it is not computed. It
     * comes from malloc, and the engine frees it. */
    uint8_t *unknown;
    void *token; /* these two are the caller's own */
    uint64_t token_offset;
} vl_window;

typedef enum vl_lookup {
    VL_LOOKUP_FOUND,
    VL_LOOKUP_STRAY, /* in no allocation, but in a page that hardware has mapped */
    VL_LOOKUP_FAULT
} vl_lookup;

/* `rows` stretches of `bytes`, `pitch` apart. */
typedef struct vl_stripes {
    uint64_t address, bytes, pitch, rows;
} vl_stripes;

typedef enum vl_texel_kind { VL_TEXEL_UNSIGNED, VL_TEXEL_SIGNED, VL_TEXEL_FLOAT } vl_texel_kind;
/* In the driver's order. */
typedef enum vl_edge_mode {
    VL_EDGE_WRAP,
    VL_EDGE_CLAMP,
    VL_EDGE_MIRROR,
    VL_EDGE_BORDER
} vl_edge_mode;
enum { VL_MOST_TEXTURE_LEVELS = 18 };

/* A texture or a surface. Rows are packed, unless there is a pitch. */
typedef struct vl_texture {
    uint64_t levels[VL_MOST_TEXTURE_LEVELS], pitch;
    uint32_t level_count, size[3]; /* the third counts layers and faces too */
    uint32_t channels, channel_bytes;
    vl_texel_kind kind;
    vl_edge_mode edges[3];
    bool is_linear_memory, is_layered, normalized_coordinates, reads_integers;
    bool interpolates, interpolates_levels;
    bool is_beyond_us; /* sRGB, anisotropy, a resource view or seamless cube maps */
    float border[4], level_bias, least_level, most_level;
} vl_texture;

enum { VL_MOST_TENSOR_DIMENSIONS = 5 };

/* What our driver puts in a CUtensorMap. The address is first, so that it is found among the
 * arguments of a skipped kernel. */
typedef struct vl_tensor_map {
    uint64_t address;
    uint64_t sizes[VL_MOST_TENSOR_DIMENSIONS], strides[VL_MOST_TENSOR_DIMENSIONS];
    uint16_t box[VL_MOST_TENSOR_DIMENSIONS];
    uint8_t rank;    /* 0 for a map that the engine cannot follow */
    uint8_t swizzle; /* how many bits of an address are changed */
} vl_tensor_map;

typedef enum vl_child_kind { VL_CHILD_KERNEL, VL_CHILD_COPY } vl_child_kind;
enum { VL_CHILD_PARAMETER_BYTES = 4096 };

/* Work that a kernel asks for. */
typedef struct vl_child {
    vl_child_kind kind;
    bool is_last;  /* it follows all else that the kernel asks for */
    size_t symbol; /* the index of a kernel in the same image */
    uint32_t grid[3], block[3], shared_bytes;
    const uint8_t *arguments; /* VL_CHILD_PARAMETER_BYTES of them */
    uint64_t to, from, bytes;
} vl_child;

/* The device, as a kernel sees it. The engine makes one of these calls at a time. */
typedef struct vl_device_services {
    vl_lookup (*open_window)(void *state, uint64_t address, vl_window *window);
    bool (*find_allocation)(void *state, uint64_t address, uint64_t *start, uint64_t *bytes);
    /* After the last block, for all that was used. Atomics count as reads. */
    void (*touched)(void *state, const vl_window *window, const vl_stripes *where, bool written);
    const vl_texture *(*find_texture)(void *state, uint64_t handle);
    uint64_t (*allocate)(void *state, uint64_t bytes);
    bool (*release)(void *state, uint64_t address);
    void (*print)(void *state, const char *text, size_t bytes, bool is_error);
    bool (*set_condition)(uint64_t handle, unsigned value);
    /* These two return an error of the runtime's. */
    int (*queue)(void *state, const vl_child *child);
    int (*get_attribute)(int *value, int attribute, int device);
} vl_device_services;

typedef struct vl_launch {
    const vl_code *code;
    const uint8_t *arguments;
    const uint64_t *variable_addresses; /* in the order of code->variables */
    uint32_t grid[3], block[3], shared_bytes, multiprocessors;
    uint32_t device;
    uint32_t cluster[3]; /* in blocks; 0 unless the launch or the kernel asks for clusters */
    bool cooperative, may_wait;
    uint64_t budget;       /* in steps; one is about a simple instruction for one warp */
    uint64_t block_budget; /* after this many, a block must show that it is getting on */
    uint64_t clock;        /* the device's, at the start */
    const vl_device_services *services;
    void *state;
} vl_launch;

typedef enum vl_ending {
    VL_KERNEL_ENDED,
    VL_KERNEL_FAILED,      /* with a sticky error */
    VL_KERNEL_OVER_BUDGET, /* this and those below were given up part-way */
    VL_KERNEL_READ_UNKNOWN,
    VL_KERNEL_UNSUPPORTED,
    VL_KERNEL_ENDLESS,
    VL_KERNEL_WAITS /* it has only polled memory, so it can be run again from its start */
} vl_ending;

typedef enum vl_misuse_kind {
    VL_MISUSE_NONE,
    VL_MISUSE_GLOBAL,    /* in no allocation that it may use */
    VL_MISUSE_NEIGHBOUR, /* ran out of the allocation at `origin`, into another */
    VL_MISUSE_SHARED,
    VL_MISUSE_PEER, /* the shared memory of a block that has ended, or that its cluster lacks */
    VL_MISUSE_LOCAL,
    VL_MISUSE_MISALIGNED,
    VL_MISUSE_FREE,    /* of what the device heap does not hold */
    VL_MISUSE_TEXTURE, /* a handle that names none */
    VL_MISUSE_SURFACE
} vl_misuse_kind;

typedef struct vl_misuse {
    vl_misuse_kind kind;
    uint64_t address, bytes;
    uint64_t origin; /* the argument that the address was computed from, or 0 */
    bool writes;
    uint32_t block[3], thread[3];
    const char *file; /* NULL without line information */
    uint32_t line;
} vl_misuse;

typedef struct vl_outcome {
    vl_ending ending;
    int error; /* a CUresult */
    uint64_t steps, clock;
    uint64_t steps_needed;            /* an estimate, for one that is over the budget */
    uint64_t unknown_address;         /* that it read */
    char cause[VL_KERNEL_TEXT_BYTES]; /* what is unsupported, or why it does not end */
    vl_misuse misuse;                 /* the first */
} vl_outcome;

typedef struct vl_kernels_api {
    vl_image *(*new_image)(int capability);
    /* Adds PTX, a cubin, a fat binary or nvcc's wrapper of one, and keeps no pointer into it.
     * `size` is SIZE_MAX where CUDA's caller gives none; otherwise a zero byte follows the data. */
    vl_image_status (*add)(vl_image *image, const void *data, size_t size);
    /* Resolves names between the parts. With `strict`, it also checks each function of plain PTX.
     */
    vl_image_status (*link)(vl_image *image, bool strict);
    const char *(*error)(const vl_image *image);
    void (*free_image)(vl_image *image);
    /* Appends data to a bundle from malloc, which starts as NULL. add() takes a bundle too. */
    void (*bundle)(char **bundle, size_t *bundle_size, const void *data, size_t size);
    unsigned (*imports)(const vl_image *image);
    vl_symbol *(*find)(const vl_image *image, const char *name);
    vl_symbol *(*symbol_at)(const vl_image *image, size_t index); /* NULL past the last */
    const vl_code *(*prepare)(vl_image *image, vl_symbol *kernel);
    void (*run)(const vl_launch *launch, vl_outcome *outcome);
} vl_kernels_api;

/* `out_of_memory` must not return. */
const vl_kernels_api *vl_kernels_open(void (*out_of_memory)(void));

#endif
