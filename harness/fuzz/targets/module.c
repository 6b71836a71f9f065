/* Images of modules: PTX, cubins and fat binaries. Each kernel that decodes is also run briefly. */
#include "fuzz/target.h"
#include "sim/kernels/api.h"

#include <stdlib.h>
#include <string.h>

#define BUFFER_ADDRESS ((uint64_t)1 << 40)
enum { MOST_KERNELS = 8, MOST_VARIABLES = 1024 };

static _Alignas(64) unsigned char buffer[4096];

static vl_lookup open_window(void *state, uint64_t address, vl_window *window) {
    (void)state;
    *window = (vl_window){BUFFER_ADDRESS, sizeof buffer, buffer, BUFFER_ADDRESS, .writable = true};
    return address - BUFFER_ADDRESS < sizeof buffer ? VL_LOOKUP_FOUND : VL_LOOKUP_STRAY;
}

static void touched(void *state, const vl_window *window, const vl_stripes *where, bool written) {
    (void)state, (void)window, (void)written;
    HOLDS(where->address >= BUFFER_ADDRESS &&
          where->address + (where->rows - 1) * where->pitch + where->bytes <=
              BUFFER_ADDRESS + sizeof buffer);
}

static const vl_texture *find_texture(void *state, uint64_t handle) {
    static const vl_texture texture = {{BUFFER_ADDRESS},    0, 1, {8, 8, 4}, 2, 2,
                                       .interpolates = true};
    (void)state;
    return handle ? &texture : NULL;
}

// NOLINTBEGIN(misc-unused-parameters): this device has nothing more to offer.
#pragma GCC diagnostic ignored "-Wunused-parameter"
static bool find_allocation(void *state, uint64_t address, uint64_t *start, uint64_t *bytes) {
    return false;
}
static uint64_t allocate(void *state, uint64_t bytes) { return BUFFER_ADDRESS; }
static bool release(void *state, uint64_t address) { return false; }
static void print(void *state, const char *text, size_t bytes, bool is_error) {}
static bool set_condition(uint64_t handle, unsigned value) { return true; }
static int queue(void *state, const vl_child *child) { return 0; }
static int get_attribute(int *value, int attribute, int device) { return *value = 0; }
// NOLINTEND(misc-unused-parameters)

static void try_kernel(const vl_kernels_api *kernels, vl_image *image, vl_symbol *kernel) {
    static const vl_device_services services = {
        open_window, find_allocation, touched,       find_texture, allocate,
        release,     print,           set_condition, queue,        get_attribute};
    static uint64_t words[VL_MOST_PARAMETER_BYTES / 8 + 1];
    const vl_code *code = kernels->prepare(image, kernel);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        HOLDS(kernel->parameters[i].offset + kernel->parameters[i].bytes <= kernel->bytes);
    HOLDS(kernel->bytes <= VL_MOST_PARAMETER_BYTES);
    if (code->obstacle || code->variable_count > MOST_VARIABLES) return;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) words[i] = BUFFER_ADDRESS;
    memset(buffer, 1, sizeof buffer);
    vl_outcome outcome;
    kernels->run(&(vl_launch){code,
                              (const uint8_t *)words,
                              words,
                              {2, 1, 1},
                              {40, 1, 1},
                              256,
                              2,
                              .cluster = {2, 1, 1},
                              .budget = 20000,
                              .block_budget = 20000,
                              .services = &services},
                 &outcome);
}

void fuzz(char *text, size_t size) {
    const vl_kernels_api *kernels = vl_kernels_open(abort);
    vl_image *image = kernels->new_image(90);
    const vl_image_status status = kernels->add(image, text, size);
    HOLDS(!status || *kernels->error(image));
    kernels->link(image, !status);
    vl_symbol *each = NULL;
    for (size_t i = 0, tried = 0; tried < MOST_KERNELS && (each = kernels->symbol_at(image, i));
         i++) {
        HOLDS(each->initial_bytes <= each->bytes);
        if (each->kind != VL_SYMBOL_KERNEL || kernels->find(image, each->name) != each) continue;
        try_kernel(kernels, image, each);
        tried++;
    }
    kernels->free_image(image);
}
