/* A trace on disk, written as it goes. docs/reference/formats.md gives the layout. */
#ifndef VL_PROFILER_JOURNAL_H
#define VL_PROFILER_JOURNAL_H

#include "output.h"
#include "profile.h"

#define JOURNAL_MAGIC "VLTRACE\n"
enum { JOURNAL_VERSION = 1, LONGEST_JOURNAL_STRING = 1 << 20 };

typedef struct journal_header {
    char magic[8];
    uint64_t version;
    trace_facts facts;
} journal_header;

typedef enum journal_kind {
    JOURNAL_STRING = 1, /* these are numbered from 1, and 0 is the empty one */
    JOURNAL_CALL,       /* an event, with those numbers in place of its pointers */
    JOURNAL_RECORD,
    JOURNAL_SCOPE,   /* a child and its parent */
    JOURNAL_DROPPED, /* the counts so far */
    JOURNAL_END      /* its time */
} journal_kind;

typedef struct journal_entry {
    uint32_t kind, bytes;
} journal_entry;

_Static_assert(sizeof(vl_profile_event) == 160 && sizeof(journal_header) == 1344,
               "the journal's version fixes these layouts");

typedef struct journal {
    vl_host_allocator host;
    char *path;
    string_table recent; /* strings that need not be written again */
    string_hints hints;
    uint64_t earlier_strings;
    output out;
} journal;

journal *journal_create(const vl_host_allocator *host, const char *path);
void journal_destroy(journal *self);

vl_status journal_begin(journal *self, const trace_facts *facts, vl_error *error);
/* Entries go between these two. The file is shut meanwhile, as programs close descriptors that are
 * not theirs. Once a write has failed, so does every close. */
void journal_open(journal *self);
vl_status journal_close(journal *self, vl_error *error);

void journal_add(journal *self, journal_kind kind, const void *payload, size_t bytes);
/* False if there was no memory. */
bool journal_add_event(journal *self, journal_kind kind, const vl_profile_event *event);

#endif
