/* Reads checked values from a JSON file. After the first fault, which is reported with its place,
 * each function gives a harmless default, so that a reader need not test every step. */
#ifndef VL_EXECUTABLE_JSON_H
#define VL_EXECUTABLE_JSON_H

#include "support.h"

/* JSON's numbers are doubles, which hold whole numbers exactly below this. */
#define JSON_MOST ((int64_t)((1ULL << 53) - 1))

typedef struct document {
    const char *path;
    arena *in; /* for all that is read from it */
    first_error *of;
    struct cJSON *tree;
} document;

/* A value, or the place where one is missing. It must not outlive its parent. */
typedef struct node {
    document *file;
    const struct cJSON *value; /* NULL if it is missing */
    const struct node *parent;
    const char *key; /* NULL in an array */
    size_t position;
} node;

node json_open(document *file);
void json_close(document *file);

__attribute__((format(printf, 2, 3))) void json_reject(node at, const char *format, ...);
/* Whether it is an object whose keys are all in `keys`, such as "role bytes", and none twice. With
 * NULL it may have any. */
bool json_object(node at, const char *keys);
node json_member(const node *object, const char *key);

/* Returns the length of an array of at most `most`. */
size_t json_array(node at, size_t most);
node json_first(const node *array);
node json_next(node element);
#define JSON_EACH(element, array)                                                                  \
    for (node element = json_first(&(array)); element.value; element = json_next(element))
/* Makes room for an array's items. */
void *json_list(node at, size_t each, size_t *count);

/* A missing value is a fault in each of these. */
int64_t json_integer(node at, int64_t least, int64_t most);
double json_number(node at);
bool json_boolean(node at);
const char *json_text(node at);
/* The position of its text among `names`, which end with NULL; an empty name is no choice. */
int json_choice(node at, const char *const *names);
/* The bytes of the file that it names, relative to the document, with a zero after them. */
const char *json_file(node at, size_t *bytes);

static inline int64_t json_integer_or(node at, int64_t least, int64_t most, int64_t otherwise) {
    return at.value ? json_integer(at, least, most) : otherwise;
}

#endif
