/* A session for a group of tests to run in. */
#ifndef VL_TEST_SESSION_H
#define VL_TEST_SESSION_H

#include "core/process.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static char directory[] = "/tmp/vramlab-test-XXXXXX";

static inline int start_session(__attribute__((unused)) void **state) {
    vl_error error;
    return !mkdtemp(directory) || !vl_session_create(directory, NULL, "{}", &error) ||
           vl_process_attach(directory, &error);
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
                               struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static inline int end_session(__attribute__((unused)) void **state) {
    return nftw(directory, remove_entry, 4, FTW_DEPTH);
}

#endif
