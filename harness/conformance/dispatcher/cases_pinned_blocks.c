#include "fixture.h"

static void allocate(void) {
    vl_tensor_block empty = {.pointer = &empty};
    begin_with_adapter();
    DO(allocate_pinned, 0, &empty);
    expect_entries("nothing", "for zero pinned bytes");
    EXPECT(!empty.pointer, "zero pinned bytes did not give null");
    const vl_tensor_block blocks[] = {allocated_pinned(100), allocated_pinned(200)};
    for (size_t i = 0, found = 0; i < timeline_length(); i++) {
        const entry_call *made = &moment_at(i)->call;
        if (made->what != AT_CUDARawHostAlloc || found == VL_COUNT(blocks)) continue;
        const vl_tensor_block *block = &blocks[found++];
        EXPECT(block->pointer == made->pointer && block->context == made->context &&
                   block->deleter == made->deleter,
               "the block does not hold the pointer, context and deleter that the adapter gave");
    }
    expect_entries("CUDARawHostAlloc CUDARawHostAlloc", "for two pinned blocks");
}

static void incomplete(void) {
    static const char *const missing[] = {"pointer", "context", "deleter"};
    vl_tensor_block block = {0};
    begin_with_adapter();
    for (size_t i = 0; i < VL_COUNT(missing); i++) {
        adapters = (script){.no_pointer = i == 0, .no_context = i == 1, .no_deleter = i == 2};
        set_activity("the adapter gave no %s", missing[i]);
        GIVES(VL_ERR_OOM, allocate_pinned, 100, &block);
        const moment *made = call_to(AT_CUDARawHostAlloc),
                     *handed_back = call_to(AT_CUDARawHostDelete);
        EXPECT(made && (adapters.no_deleter ||
                        (handed_back && handed_back->call.deleter == made->call.deleter)),
               "the deleter of an incomplete block was not handed back");
        clear_timeline();
    }
}

static void free_pinned(void) {
    begin_with_adapter();
    vl_tensor_block block = allocated_pinned(100);
    const entry_call made = call_to(AT_CUDARawHostAlloc)->call;
    clear_timeline();
    DO(free_pinned, &block);
    const moment *freed = call_to(AT_CUDARawHostDelete);
    EXPECT(!freed || freed->call.deleter == made.deleter,
           "the adapter was handed %s in place of its deleter",
           freed->call.deleter == made.context ? "the context" : "something else");
    TRY(free_pinned, &block);
    expect_entries("CUDARawHostDelete",
                   "for a block that was freed, and then freed as it was left");
}

const test_case pinned_block_cases[] = {
    {"dispatch.pinned.alloc", MUST, ALWAYS, allocate,
     "A pinned block keeps its pointer, context and deleter together; zero bytes is null."},
    {"dispatch.pinned.incomplete", MUST, ALWAYS, incomplete,
     "If any of the three is null the result is OOM, and a deleter is handed back."},
    {"dispatch.pinned.free", MUST, ALWAYS, free_pinned,
     "A free passes the address of the deleter, once."},
    {0}};
