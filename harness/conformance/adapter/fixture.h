/* The tensor adapter under test. For the allocators' cases, its device or its pinned entries are
 * dressed as a bare allocator, by `tested_kind`. */
#ifndef VL_ADAPTER_FIXTURE_H
#define VL_ADAPTER_FIXTURE_H

#include "conformance/allocator/fixture.h"

#include <vramlab/tensor_adapter.h>

/* Each is NULL until the subject is loaded, and the last eight are in one for the host alone. */
extern struct adapter_entries {
#define ENTRY(symbol) __typeof__(symbol) *symbol;
    VL_ADAPTER_ENTRIES(ENTRY)
#undef ENTRY
} adapter;

extern const test_case adapter_only_cases[], host_cases[];

static inline bool serves_devices(void) { return declares(VL_CAP_STREAMS); }

/* Loads the libraries that the adapter expects its framework to have loaded: `paths` ends with
 * NULL. None starts CUDA, so a case does this once, before it forks its trials. */
vl_status load_framework(const char *const *paths, vl_error *error);
vl_status open_adapter(subject_spec given, vl_error *error);
/* Makes subject.ops that of the pinned entries. */
void test_pinned_entries(void);

#endif
