/* Dynamic parallelism: the launches and copies that a kernel asks for. Each runs, with all
 * that it asks for in turn, before the next starts. To other streams they are part of the kernel.
 */
#include "launches.h"

enum { INVALID_CONFIGURATION = 9, INVALID_FUNCTION = 98 }; /* the runtime's errors */

static int describe_launch(const kernel_run *run, const vl_child *asked, work *made) {
    module *own = run->launch->kernel->module;
    vl_symbol *symbol = kernels->symbol_at(own->image, asked->symbol);
    if (!symbol || symbol->kind != VL_SYMBOL_KERNEL || symbol->bytes > VL_CHILD_PARAMETER_BYTES)
        return INVALID_FUNCTION;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, (void *)asked->arguments,
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &symbol->bytes, CU_LAUNCH_PARAM_END};
    launch_request request = {.shared_bytes = asked->shared_bytes, .extra = extra};
    memcpy(request.grid, asked->grid, sizeof request.grid);
    memcpy(request.block, asked->block, sizeof request.block);
    CUresult result = check_shape(&request);
    if (!result)
        result = keep_launch(run->occasion->context, entity_for(own, symbol), &request,
                             run->launch->stack, &made->payload);
    made->kind = WORK_KERNEL;
    return result == CUDA_ERROR_INVALID_VALUE ? INVALID_CONFIGURATION : (int)result;
}

int queue_child(void *state, const vl_child *asked) {
    kernel_run *run = state;
    work made = {WORK_COPY,
                 {asked->to, .side = SIDE_DEVICE},
                 {asked->from, .side = SIDE_DEVICE},
                 .width = asked->bytes,
                 .height = 1,
                 .depth = 1};
    const int error = asked->kind == VL_CHILD_KERNEL ? describe_launch(run, asked, &made) : 0;
    if (error || (asked->kind != VL_CHILD_KERNEL && !asked->bytes)) return error;
    child *added = NEW(child);
    *added = (child){run->children[asked->is_last], made};
    run->children[asked->is_last] = added;
    /* Whether a launch then fails depends on how soon earlier ones end. */
    if (++run->child_count ==
        run->occasion->context->limits[CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] + 1)
        host->read(VL_READ_UNCOMPUTED,
                   lasting_text("the kernel %s, which launched more kernels than may be pending "
                                "(raise cudaLimitDevRuntimePendingLaunchCount)",
                                title_of(run->launch->kernel)));
    return 0;
}

void schedule_children(kernel_run *run, child **pending) {
    for (int is_last = 1; is_last >= 0; is_last--) {
        for (child *moved = NULL; (moved = run->children[is_last]);) {
            run->children[is_last] = moved->next;
            moved->next = *pending;
            *pending = moved;
        }
    }
}

void drop_children_before(child **pending, const child *kept) {
    for (child *dropped = NULL; (dropped = *pending) != kept;) {
        *pending = dropped->next;
        release_payload(dropped->work.payload);
        free(dropped);
    }
}

bool copy_for_kernel(const work *asked, const occasion *now) {
    const device *by = now->context->device;
    view to = {0}, from = {0};
    const bool is_open = !open_view(&to, &asked->to, asked, by, true) &&
                         !open_view(&from, &asked->from, asked, by, false);
    if (is_open) {
        memory_use how = {.when = now->when,
                          .what = "a kernel's copy",
                          .moves_data = true,
                          .is_late = now->is_late};
        note_view_access(&from, asked, how, now->after);
        how.writes = true;
        note_view_access(&to, asked, how, now->after);
        copy_views(&to, &from, asked);
    } else {
        host->read(VL_READ_UNCOMPUTED,
                   "a kernel's copy, which was not within the host's allocations");
    }
    close_view(&to);
    close_view(&from);
    return is_open;
}
