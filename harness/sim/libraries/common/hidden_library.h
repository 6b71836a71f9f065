#ifndef VL_HIDDEN_LIBRARY_H
#define VL_HIDDEN_LIBRARY_H

/* The file that the program would have loaded in the place of this stand-in, or null. */
const char *vl_library_hidden_path(void);

#endif
