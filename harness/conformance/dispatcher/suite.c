#include "conformance/framework/table_suite.h"
#include "fixture.h"

#define ENTRY(name) {#name, offsetof(vl_dispatcher_ops, name)}

static const table_entry required[] = {ENTRY(create),
                                       ENTRY(destroy),
                                       ENTRY(instance),
                                       ENTRY(load),
                                       ENTRY(is_available),
                                       ENTRY(adapter_path),
                                       ENTRY(current_stream),
                                       ENTRY(allocate),
                                       ENTRY(deallocate),
                                       ENTRY(allocate_workspace),
                                       ENTRY(free_workspace),
                                       ENTRY(record_stream),
                                       ENTRY(allocate_pinned),
                                       ENTRY(free_pinned),
                                       ENTRY(record_pinned),
                                       ENTRY(empty_pinned_cache),
                                       ENTRY(copy),
                                       ENTRY(pin),
                                       ENTRY(unpin),
                                       ENTRY(is_pinned),
                                       {0}};
static const test_case *const groups[] = {
    loading_cases, routing_cases, fallback_cases, pinned_block_cases, copy_cases,
    pinning_cases, NULL};

const ops_table the_table = {
    "vramlab_dispatcher_ops", VL_DISPATCHER_ABI_VERSION, &ops, sizeof ops, required, groups};

const suite the_suite = {open_table, describe_table_cases, run_table_case};
