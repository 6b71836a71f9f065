/* What `vramlab profile` leaves in the session's directory, and what it gets back. */
#ifndef VL_PROFILE_SETTINGS_H
#define VL_PROFILE_SETTINGS_H

#include <limits.h>
#include <stdint.h>

/* The file "profile". machine/layouts.py mirrors it. Each process answers with
 * "journal-NUMBER", and "profile-error-NUMBER" if something went wrong. */
typedef struct profile_settings {
    uint64_t kinds, max_calls, max_records, buffer_bytes;
    char cupti[PATH_MAX];       /* empty to search for it */
    char spare_cupti[PATH_MAX]; /* for when the search finds none */
} profile_settings;

#endif
