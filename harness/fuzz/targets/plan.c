/* The executable's JSON plans, and its encoded output info. */
#include "fuzz/target.h"

#include <string.h>
#include <vramlab/plan.h>

static void read_output_info(const char *bytes, size_t size) {
    char again[VL_MAX_ENCODED_INFO_BYTES];
    size_t written = 0;
    vl_output_info info;
    vl_error error = {0};
    if (!is_accepted(vl_output_info_decode(bytes, size, &info, &error), &error)) return;
    HOLDS(vl_output_info_encode(&info, again, sizeof again, &written, &error) == VL_OK);
    HOLDS(written == size && !memcmp(again, bytes, size));
}

void fuzz(char *text, size_t size) {
    vl_plan *plan = NULL;
    vl_error error = {0};
    read_output_info(text, size);
    if (strstr(text, "_file")) return; /* it could name any file on the machine */
    if (is_accepted(vl_plan_load(as_file(text, size), NULL, &plan, &error), &error))
        HOLDS(plan && plan->name);
    vl_plan_free(plan);
}
