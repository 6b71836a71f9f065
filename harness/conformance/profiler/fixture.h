/* What the profiler's cases share: a subject, the simulated CUPTI that feeds it, and its export. */
#ifndef VL_PROFILER_FIXTURE_H
#define VL_PROFILER_FIXTURE_H

#include "conformance/framework/case.h"
#include "heap.h"

#include <cupti_activity.h>
#include <cupti_driver_cbid.h>
#include <string.h>
#include <vramlab/profiler_ops.h>
#include <vramlab/simulated_cupti.h>

/* A trace runs from BEGIN to END on the stopped clock. Calls and records lie at MIDDLE. */
enum { BEGIN = 1000000, MIDDLE = 2000000, END = 900000000, DEVICES = 4 };

extern vl_profiler_ops ops;
/* A case may change this before its first trace. */
extern vl_profiler_config config;
extern vl_profiler *profiler;

/* The last trace. */
typedef struct seen_event {
    vl_profile_event event;
    vl_profile_entry entry;
} seen_event;
extern seen_event *seen;
extern size_t seen_count;
extern vl_profile_summary summary;

/* Loads the subject, and ends the case as unsupported if it lacks the entry. */
#define NEED(entry) (load_profiler(), ops.entry ? (void)0 : UNSUPPORTED("it has no " #entry "()"))
void load_profiler(void);
void create_profiler(void);
/* Creates one if there is none. */
void begin_trace(void);
/* Stops, and reads the export. */
void end_trace(void);
void read_export(void);
/* Expects all its host memory back. */
void destroy_profiler(void);

#define SAME(actual, expected) expect_same((uint64_t)(actual), (uint64_t)(expected), #actual)
#define SAME_TEXT(actual, expected) expect_same_text(actual, expected, #actual)
void expect_same(uint64_t actual, uint64_t expected, const char *expression);
void expect_same_text(const char *actual, const char *expected, const char *expression);
void expect_exported(size_t count);
uint64_t all_dropped(void);

/* The only event of that source with the correlation id, or of that name. */
const vl_profile_event *call_event(uint32_t correlation_id);
const vl_profile_event *record_event(uint32_t correlation_id);
const vl_profile_event *event_named(const char *name);
const vl_profile_event *event_at(uint64_t start_ns);
const vl_profile_entry *entry_of(const vl_profile_event *exported);
size_t count_from(vl_profile_source source);
/* Lasts for the next few calls. */
const char *statistics_of(const vl_profile_event *event);

/* Runs `body` on so many threads at once, with their numbers from 0. */
void on_threads(size_t count, void (*body)(size_t number));
uint64_t thread_here(void);

/* samples.c: calls and records, with a value of its own in every field. */
#define CALL(name, correlation, given)                                                             \
    new_call(CUPTI_DRIVER_TRACE_CBID_##name, #name, correlation, given)
vl_cupti_call new_call(uint32_t id, const char *function, uint32_t correlation_id,
                       const void *parameters);
void make(vl_cupti_call call);
vl_cupti_call launch_call(uint32_t correlation_id, uint32_t device);
/* A launch inside a scope of this name; returns the scope's id. */
int64_t launch_under(const char *scope, uint32_t correlation_id, uint32_t device);

CUpti_ActivityKernel10 kernel_record(uint32_t correlation_id, uint32_t device);
CUpti_ActivityMemcpy6 copy_record(uint32_t correlation_id, uint8_t kind);
CUpti_ActivityMemcpyPtoP4 peer_copy_record(uint32_t correlation_id);
CUpti_ActivityMemset4 memset_record(uint32_t correlation_id);
CUpti_ActivityGraphTrace2 graph_record(uint32_t correlation_id);
CUpti_ActivitySynchronization2 wait_record(uint32_t correlation_id, uint32_t type);
/* The owner's three ids are 2, 71 and 72. */
CUpti_ActivityOverhead3 overhead_record(uint64_t start_ns, uint32_t kind, uint32_t owner_kind);
CUpti_ActivityMarker2 marker_record(uint32_t id, uint64_t time_ns, const char *name_if_start);
#define DELIVER(record) vl_cupti_add_record((__typeof__(record)[]){record})
void deliver_kernels(uint32_t first_correlation_id, size_t count);

vl_cupti_buffer borrow_buffer(void);
/* Returns the offset after it. */
size_t put_record(vl_cupti_buffer into, size_t offset, const void *record);
size_t put_kernels(vl_cupti_buffer into, size_t offset, uint32_t first_correlation_id,
                   size_t count);
void send_buffer_of(uint32_t first_correlation_id, size_t kernels);

#endif
