/* The constants that no module defines. Executables with the same bytes share one buffer on each
 * device, so it comes from CUDA and malloc, and not from any one executable's allocators. */
#include "executable.h"

#include <string.h>

struct shared_constant {
    shared_constant *next;
    CUcontext context;
    CUdeviceptr address;
    size_t users, bytes;
    unsigned char content[];
};

static const vl_host_allocator from_malloc;
/* Held through an upload, so that no one finds a buffer before it is filled. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static shared_constant *shares;

bool upload(CUdeviceptr to, const vl_constant *constant, CUstream stream, first_error *of) {
    return CUDA(of, cuMemcpyHtoDAsync, to, constant->content, constant->bytes, stream) &&
           drain_stream(stream, of);
}

static bool holds(const shared_constant *share, CUcontext context, const vl_constant *constant) {
    return share->context == context && share->bytes == constant->bytes &&
           !memcmp(share->content, constant->content, constant->bytes);
}

static shared_constant *add_share(CUcontext context, const vl_constant *constant, CUstream stream,
                                  first_error *of) {
    shared_constant *share = host_allocate(&from_malloc, 1, sizeof *share + constant->bytes, of);
    if (share && CUDA(of, cuMemAlloc, &share->address, constant->bytes)) {
        if (upload(share->address, constant, stream, of)) {
            share->next = shares;
            share->context = context;
            share->bytes = constant->bytes;
            memcpy(share->content, constant->content, constant->bytes);
            return shares = share;
        }
        CUDA(of, cuMemFree, share->address);
    }
    host_free(&from_malloc, share);
    return NULL;
}

shared_constant *share_constant(CUcontext context, const vl_constant *constant, CUstream stream,
                                CUdeviceptr *address, first_error *of) {
    pthread_mutex_lock(&lock);
    shared_constant *share = shares;
    while (share && !holds(share, context, constant)) share = share->next;
    if (!share) share = add_share(context, constant, stream, of);
    if (share) {
        share->users++;
        *address = share->address;
    }
    pthread_mutex_unlock(&lock);
    return share;
}

void unshare_constant(shared_constant *share, first_error *of) {
    pthread_mutex_lock(&lock);
    const bool was_last = --share->users == 0;
    shared_constant **link = &shares;
    while (was_last && *link != share) link = &(*link)->next;
    if (was_last) *link = share->next;
    pthread_mutex_unlock(&lock);
    if (!was_last) return;
    CUDA(of, cuMemFree, share->address);
    host_free(&from_malloc, share);
}
