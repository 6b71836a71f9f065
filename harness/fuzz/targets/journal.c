/* The profiler's journal. */
#include "fuzz/profile_use.h"

void fuzz(char *text, size_t size) {
    vl_profile *profile = NULL;
    vl_error error = {0};
    if (is_accepted(vl_profile_load(as_file(text, size), &profile, &error), &error))
        use_profile(profile);
    vl_profile_destroy(profile);
}
