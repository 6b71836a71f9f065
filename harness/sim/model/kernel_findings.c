/* Words for what a kernel did wrong. */
#include "launches.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* How far from an allocation an access is still taken to be meant for it. */
#define NEAR_BYTES (64 * VL_KIB)

typedef struct description {
    const char *kind;
    uint64_t block;
    char text[200];
} description;

static VL_PRINTF(4) void describe(description *made, const char *kind, uint64_t block,
                                  const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made->text, sizeof made->text, format, arguments);
    va_end(arguments);
    made->kind = kind;
    made->block = block;
}

static void describe_overrun(description *made, const vl_misuse *found, const block *meant) {
    if (found->address < meant->address)
        describe(made, "out-of-bounds", meant->address,
                 "at offset -%" PRIu64 " of an allocation of %" PRIu64 " bytes",
                 meant->address - found->address, meant->bytes);
    else
        describe(made, "out-of-bounds", meant->address,
                 "at offset %" PRIu64 " of an allocation of %" PRIu64 " bytes",
                 found->address - meant->address, meant->bytes);
}

static const block *nearest_block(uint64_t address) {
    const block *found = NULL;
    for (uint64_t reach = 1; !found && reach <= NEAR_BYTES; reach *= 2) {
        found = block_overlapping(address - reach, reach + 1);
        if (!found) found = block_overlapping(address, reach);
    }
    return found;
}

static void describe_global(description *made, const kernel_run *run, const vl_misuse *found) {
    const occasion *now = run->occasion;
    const uint64_t address = found->address;
    const block *holder = block_for(now, address),
                *meant = found->origin ? block_for(now, found->origin) : NULL;
    const block *freed = block_freed_at(found->origin && !meant ? found->origin : address);
    const block *idle = holder ? NULL : block_at(address); /* a graph's, between its launches */
    block in_heap = run->overrun;
    if (holder && found->kind == VL_MISUSE_GLOBAL &&
        address + found->bytes <= holder->address + holder->bytes)
        describe(made, "no-access", address,
                 "in memory that its device has not been given that access to");
    else if (idle && !meant)
        describe(made, "freed-pointer", address,
                 "in memory that its graph has freed, or has not yet allocated");
    else if (meant || holder)
        describe_overrun(made, found, meant ? meant : holder);
    else if (freed)
        describe(made, "freed-pointer", freed->address,
                 "through a pointer to an allocation of %" PRIu64 " bytes that has been freed",
                 freed->bytes);
    else if (address - in_heap.address < in_heap.bytes + (in_heap.address ? 32 : 0) ||
             find_in_heap(now->context, address, &in_heap))
        describe_overrun(made, found, &in_heap);
    else if (is_in_heap(now->context, address))
        describe(made, "freed-pointer", 0, "in a part of the device's heap that is not allocated");
    else if (address < NULL_REACH)
        describe(made, "null-pointer", 0, "through a null pointer");
    else if ((meant = nearest_block(address)))
        describe_overrun(made, found, meant);
    else
        describe(made, "wild-pointer", 0, "%s",
                 is_device_address(address)
                     ? "in no allocation"
                     : "outside the memory that CUDA knows, as the host's own is");
}

static void report(const launch *of, const description *made, const char *message) {
    if (of->kernel->findings++ >= 3) return; /* a loop would say the same each time */
    const block *freed = block_at(made->block) ? NULL : block_freed_at(made->block);
    host->finding(
        &(vl_finding){made->kind, message, of->stack, made->block, freed ? freed->free_stack : 0});
}

void report_misuse(const kernel_run *run, const vl_misuse *found) {
    const launch *of = run->launch;
    description made = {0};
    char access[80] = "", place[PATH_MAX + 32] = "", *message = NULL;
    switch (found->kind) {
    case VL_MISUSE_SHARED:
        describe(&made, "out-of-bounds", 0, "at offset %" PRId64 " of %u bytes of shared memory",
                 (int64_t)found->address, of->given.code->shared_bytes + of->given.shared_bytes);
        break;
    case VL_MISUSE_PEER:
        describe(&made, "freed-pointer", 0,
                 "in the shared memory of a block that has ended, or is not in its cluster");
        break;
    case VL_MISUSE_LOCAL:
        describe(&made, "out-of-bounds", 0, "outside its thread's local memory");
        break;
    case VL_MISUSE_MISALIGNED:
        describe(&made, "misaligned", found->address,
                 "at an address that is no multiple of that size");
        break;
    case VL_MISUSE_FREE:
        describe(&made, "freed-pointer", 0,
                 "frees %#" PRIx64 ", which the device's heap does not hold", found->address);
        break;
    case VL_MISUSE_TEXTURE:
        describe(&made, "freed-pointer", 0, "uses a texture or surface object that does not exist");
        break;
    case VL_MISUSE_SURFACE: describe(&made, "out-of-bounds", 0, "goes outside a surface"); break;
    default: describe_global(&made, run, found); break;
    }
    if (found->bytes)
        snprintf(access, sizeof access, "%s %" PRIu64 " byte%s ",
                 found->writes ? "writes" : "reads", found->bytes, found->bytes > 1 ? "s" : "");
    if (found->file) snprintf(place, sizeof place, ", at %s:%u", found->file, found->line);
    if (asprintf(&message, "the kernel %s %s%s, in thread (%u, %u, %u) of block (%u, %u, %u)%s",
                 title_of(of->kernel), access, made.text, found->thread[0], found->thread[1],
                 found->thread[2], found->block[0], found->block[1], found->block[2], place) < 0)
        vl_model_out_of_memory();
    report(of, &made, message);
    free(message);
}

/* The padding of a structure may hold anything, so only whole parameters count. A null is often an
 * optional argument, but not knowing that after a refused allocation is no pass. */
void check_pointer_arguments(const launch *skipped, const occasion *now) {
    const vl_symbol *kernel = skipped->kernel->symbol;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        uint64_t word = 0;
        if (kernel->parameters[i].bytes != sizeof word) continue;
        memcpy(&word, skipped->given.arguments + kernel->parameters[i].offset, sizeof word);
        if (!word && !has_operators && host->was_last_allocation_refused())
            host->read(VL_READ_UNCOMPUTED,
                       lasting_text("the kernel %s, which was skipped, and whose argument %zu was "
                                    "null or zero just after an allocation had failed",
                                    title_of(skipped->kernel), i + 1));
        const block *freed =
            block_for(now, word) || block_for(now, word - 1) ? NULL : block_freed_at(word);
        if (!freed || !is_device_address(word)) continue;
        report(skipped, &(description){"freed-pointer", freed->address, ""},
               lasting_text("argument %zu of the kernel %s points to an allocation of %" PRIu64
                            " bytes that has been freed",
                            i + 1, title_of(skipped->kernel), freed->bytes));
    }
}
