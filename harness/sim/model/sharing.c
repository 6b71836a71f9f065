/* Device memory shared between processes. The handle names a file that the owner keeps open. */
#include "memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct ticket {
    ino_t inode; /* tells the file from a later one with the same descriptor */
    int64_t owner;
    int file, card;
} ticket;

_Static_assert(sizeof(ticket) <= sizeof(CUipcMemHandle), "a ticket must fit an IPC handle");

/* Opening one handle twice gives one address. */
typedef struct import {
    struct import *next;
    ino_t inode;
    uint64_t address, block_id;
} import;

static import *imports;

CUresult export_block(block *shared, void *handle) {
    struct stat status;
    int file = storage_share(storage_of(shared));
    REQUIRE(file >= 0 && fstat(file, &status) == 0, OUT_OF_MEMORY);
    memset(handle, 0, sizeof(CUipcMemHandle));
    const ticket issued = {status.st_ino, getpid(), file, shared->device->card};
    memcpy(handle, &issued, sizeof issued);
    return CUDA_SUCCESS;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address) {
    ENTER_CONTEXT();
    block *shared = block_at(address);
    REQUIRE(handle && shared && shared->kind == BLOCK_DEVICE, INVALID_VALUE);
    return export_block(shared, handle);
}

static storage *open_ticket(const ticket *shown) {
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)shown->owner, shown->file);
    if (stat(path, &status) != 0 || status.st_ino != shown->inode) return NULL;
    int file = open(path, O_RDWR | O_CLOEXEC);
    return file < 0 ? NULL : storage_import(file);
}

/* Also forgets the imports that have been closed. */
static block *already_open(ino_t inode) {
    for (import **link = &imports; *link;) {
        import *known = *link;
        block *opened = block_at(known->address);
        if (opened && opened->id == known->block_id) {
            if (known->inode == inode) return opened;
            link = &known->next;
        } else {
            *link = known->next;
            free(known);
        }
    }
    return NULL;
}

CUresult import_block(context *owner, const void *handle, block **opened) {
    ticket copy;
    const ticket *shown = memcpy(&copy, handle, sizeof copy);
    device *on = owner->device;
    for (int i = 0; i < device_count; i++) on = devices[i].card == shown->card ? &devices[i] : on;
    storage *shared = open_ticket(shown);
    REQUIRE(shared, INVALID_VALUE);
    span *addresses = take_addresses(shared->size);
    if (!addresses) storage_release(shared);
    REQUIRE(addresses, OUT_OF_MEMORY);
    *opened = add_block((block){.address = addresses->start,
                                .bytes = shared->size,
                                .kind = BLOCK_IMPORTED,
                                .device = on,
                                .context = owner,
                                .storage = shared,
                                .span = addresses});
    import *known = NEW(import);
    *known = (import){imports, shown->inode, (*opened)->address, (*opened)->id};
    imports = known;
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags) {
    ENTER_CONTEXT();
    ticket shown;
    memcpy(&shown, &handle, sizeof shown);
    REQUIRE(address && flags <= CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, INVALID_VALUE);
    REQUIRE(shown.owner != getpid(), INVALID_CONTEXT);
    block *opened = already_open(shown.inode);
    if (!opened) TRY(import_block(context, &shown, &opened));
    opened->times_opened++;
    *address = opened->address;
    return CUDA_SUCCESS;
}
ALSO_NAMED(cuIpcOpenMemHandle, cuIpcOpenMemHandle_v2);

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
    ENTER_CONTEXT();
    block *opened = block_starting_at(address, BLOCK_IMPORTED);
    REQUIRE(opened, INVALID_VALUE);
    return --opened->times_opened ? CUDA_SUCCESS : free_after_synchronizing(opened);
}
