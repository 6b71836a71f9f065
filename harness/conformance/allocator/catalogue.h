/* Which cases there are for the subject, and which of them it can be put through. */
#ifndef VL_CATALOGUE_H
#define VL_CATALOGUE_H

#include <stdio.h>

/* Lines of tab-separated fields, which python/vramlab/cases.py reads. */
void describe_cases(FILE *file);
/* Passes by returning. */
void run_case(const char *id);

#endif
