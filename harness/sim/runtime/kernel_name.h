/* What a kernel's mangled name tells of it. */
#ifndef VL_KERNEL_NAME_H
#define VL_KERNEL_NAME_H

/* CUB throws unless a kernel's PTX version is one that it was compiled for. It lists those in the
 * name of its namespace, as in CUB_300001_SM_750_900; the driver would take the newest that fits.
 */
int ptx_version(const char *mangled, int capability);

#endif
