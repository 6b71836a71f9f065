/* What a process asks of the vramlab that started it, which has the DWARF reader. A question is a
 * connection to the session's socket: a letter, then fields that each end in a zero byte. The
 * caller holds no lock. */
#ifndef VL_SESSION_SOCKET_H
#define VL_SESSION_SOCKET_H

#include "origin.h"

/* Returns the connection, or -1 with errno set. */
VL_API int vl_question_open(void);

/* Whether a frame of the origin fits a `stack=` glob: 1 or 0, or -1 until it has been asked. This
 * one may be called under a lock. */
int vl_origin_fits(const vl_origin *origin, const char *glob);
void vl_ask_whether_fits(const vl_origin *origin, const char *glob);

/* Writes such as "load (model.c:31)", or "an unknown site". `origin` may be NULL. */
void vl_ask_for_site(const vl_origin *origin, char *site, size_t capacity);

#endif
