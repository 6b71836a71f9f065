#include "conformance/framework/table_suite.h"
#include "fixture.h"

extern const test_case creation_cases[], check_cases[], buffer_cases[], constant_cases[],
    output_cases[], info_cases[], thunk_cases[], sync_cases[], teardown_cases[], report_cases[];

vl_executable_ops ops;

#define ENTRY(name) {#name, offsetof(vl_executable_ops, name)}

const ops_table the_table = {
    .symbol = "vramlab_executable_ops",
    .abi_version = VL_EXECUTABLE_ABI_VERSION,
    .table = &ops,
    .table_bytes = sizeof ops,
    .required = (const table_entry[]){ENTRY(create),
                                      ENTRY(destroy),
                                      ENTRY(plan),
                                      ENTRY(code_bytes),
                                      ENTRY(resolve),
                                      ENTRY(run),
                                      ENTRY(run_borrowing),
                                      ENTRY(output),
                                      ENTRY(destroy_result),
                                      ENTRY(derive_outputs),
                                      ENTRY(info_equal),
                                      ENTRY(encode_info),
                                      ENTRY(decode_info),
                                      {0}},
    .groups = (const test_case *const[]){creation_cases, check_cases, buffer_cases, constant_cases,
                                         output_cases, info_cases, thunk_cases, sync_cases,
                                         teardown_cases, report_cases, NULL}};

const suite the_suite = {open_table, describe_table_cases, run_table_case};
