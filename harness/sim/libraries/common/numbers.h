/* The libraries' element types. A stand-in computes in complex doubles, which hold every one of
 * them exactly, and rounds once, when it stores a result. */
#ifndef VL_NUMBERS_H
#define VL_NUMBERS_H

#include "routines.h"

#include <complex.h>
#include <library_types.h>

typedef double complex number;

/* A type is a cudaDataType. One that is narrower than a byte counts as a byte. */
size_t type_bytes(int type);
bool is_complex(int type);
/* Whether load_number() and store_number() know it. */
bool is_computable(int type);
int real_type(int type);
int complex_type(int type);

/* By BLAS's letters: the type of the vectors in "S", "Dz" or "Zd", and of the scalars. */
int type_of(const routine *r);
int scalar_type_of(const routine *r);

number load_number(int type, const void *elements, int64_t index);
void store_number(int type, void *elements, int64_t index, number value);

#endif
