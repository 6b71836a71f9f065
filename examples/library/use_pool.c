/* Takes a block from the pool, and proves that no failure of CUDA's on the way leaks anything.
 *
 *     cc use_pool.c $(pkg-config --cflags --libs vramlab vramlab-allocators)
 *     vramlab run -- ./a.out
 */
#include <stdlib.h>
#include <vramlab/pool.h>
#include <vramlab/testing.h>

static void *take(void *context, size_t bytes) { return (void)context, malloc(bytes); }
static void give(void *context, void *pointer) { (void)context, free(pointer); }

static int use_a_block(void *unused) {
    const vl_allocator_ops *ops = vl_pool_ops();
    const vl_allocator_config config = {.struct_size = sizeof config,
                                        .options = (const char *const[]){NULL},
                                        .host = {.allocate = take, .deallocate = give}};
    const vl_request request = {.bytes = 1 << 20, .alignment = 256};
    vl_error error;
    vl_block block;
    void *pool;
    (void)unused;
    if (ops->create(&config, &pool, &error) != VL_OK) return VL_TRIAL_ERROR;
    vl_status status = ops->allocate(pool, &request, &block, &error);
    if (status == VL_OK) status = ops->deallocate(pool, &request, &block, &error);
    ops->destroy(pool);
    return status == VL_OK ? VL_TRIAL_OK : VL_TRIAL_ERROR;
}

int main(void) { return vl_sweep(use_a_block, NULL, NULL, NULL, NULL) != VL_OK; }
