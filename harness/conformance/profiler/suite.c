#include "conformance/framework/table_suite.h"
#include "fixture.h"

extern const test_case text_cases[], call_cases[], record_cases_of_work[], other_record_cases[],
    string_cases[], correlation_cases[], buffer_cases[], limit_cases[], queue_cases[],
    trace_cases[], issued_cases[];

vl_profiler_ops ops;

#define ENTRY(name) {#name, offsetof(vl_profiler_ops, name)}

const ops_table the_table = {.symbol = "vramlab_profiler_ops",
                             .abi_version = VL_PROFILER_ABI_VERSION,
                             .table = &ops,
                             .table_bytes = sizeof ops,
                             .required = (const table_entry[]){ENTRY(create),
                                                               ENTRY(destroy),
                                                               ENTRY(start),
                                                               ENTRY(stop),
                                                               ENTRY(export_events),
                                                               ENTRY(summarize),
                                                               {0}},
                             .groups = (const test_case *const[]){
                                 text_cases, call_cases, record_cases_of_work, other_record_cases,
                                 string_cases, correlation_cases, buffer_cases, limit_cases,
                                 queue_cases, trace_cases, issued_cases, NULL}};

const suite the_suite = {open_table, describe_table_cases, run_table_case};
