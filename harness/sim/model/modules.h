/* Modules, libraries and the runtime's fat binaries are all one thing here, which no context owns.
 * Each context gets its own copy of a variable when it first needs it. */
#ifndef VL_MODULES_H
#define VL_MODULES_H

#include "memory.h"
#include "sim/kernels/api.h"

typedef struct module {
    unsigned references;
    vl_image *image;     /* NULL until it has been read */
    const void *wrapper; /* nvcc's, while the program has it registered */
    const char *problem; /* why some of it could not be read */
    struct entity *entities;
    void *handle;
} module;

/* A kernel, or a variable that the runtime registered. */
typedef struct entity {
    const void *key; /* first, so that a pointer to one is a key; a kernel's is its CUfunction */
    module *module;
    struct entity *next; /* in its module */
    const char *name;
    bool is_variable, is_resolved;
    uint64_t bytes;                     /* of a variable */
    void **managed_pointer;             /* where the program keeps a managed variable's address */
    vl_symbol *symbol;                  /* NULL if the image lacks it */
    int dynamic_shared_limit, carveout; /* -1 until the program sets them */
    bool allows_large_clusters;
    const char *title,
        *uses[2]; /* its name for people, and its reads' and writes'; NULL until needed */
    unsigned findings;
} entity;

/* kernels_library.c */
extern const vl_kernels_api *_Atomic kernels;
/* The loader has a lock of its own, so call this before taking the model's. */
void load_kernels_library(void);
#define ENTER_MODULES()                                                                            \
    load_kernels_library();                                                                        \
    ENTER()
const char *title_of(entity *kernel);

/* modules.c */
entity *find_entity(const void *key); /* NULL for a key that nothing registered */
entity *add_entity(entity made);
entity *entity_for(module *in, vl_symbol *kernel);
/* Reads the image, if that is still to do. */
vl_symbol *symbol_of(entity *named);
void unload_module(module *unloaded);
void release_module(module *dropped);
/* What the first use of a module takes from a context. */
CUresult bring_into(context *owner, module *used);
CUresult load_module(void **handle, const void *data, size_t size, bool in_context, char *log,
                     size_t log_bytes);
/* From malloc, with a zero byte after it. */
CUresult read_whole_file(const char *path, char **data, size_t *size);
/* Empties the logs among the options, and finds the one for errors. */
CUresult open_jit_logs(unsigned count, const CUjit_option *options, void **values, char **log,
                       size_t *log_bytes);
CUresult find_kernel_in(const void *handle, const char *name, void **kernel);
CUresult find_variable_in(const void *handle, const char *name, bool must_be_managed,
                          CUdeviceptr *address, size_t *bytes);

/* variables.c */
CUresult address_of_variable(context *owner, const vl_symbol *variable, uint64_t *address);
/* For one whose image does not say what it starts as. */
CUresult address_of_unknown_variable(context *owner, const entity *variable, uint64_t *address);
/* Whether remember_in() has had the key, since the context started. */
bool is_known_in(const context *owner, const void *key);
void remember_in(context *owner, const module *of, const void *key);
void forget_variables_of(const module *unloaded);

#endif
