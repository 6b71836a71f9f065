/* Finding out which options and environment variables a subject reads. */
#ifndef VL_ALLOCATOR_OPTIONS_H
#define VL_ALLOCATOR_OPTIONS_H

#include "fixture.h"

typedef struct setting {
    char name[64];
    char value[64];   /* its default, or the value that it was given; empty if that is unknown */
    bool is_choice;   /* `value` is rather one that the subject's code spells out */
    bool is_variable; /* of the environment */
    bool seems_count; /* the subject does something so many times, so a large value is slow */
} setting;

/* Ends with an empty name. Call it before CUDA has started. */
const setting *settings_of_subject(void);

/* create() is given this "NAME=VALUE" from now on, in place of any other of that name. It is
 * copied. NULL restores the user's own. */
void override_option(const char *assignment);
/* A setting may name a file to write, which must not land among the user's. */
void move_to_session(void);

#endif
