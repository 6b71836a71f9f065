#include "json.h"

#include <cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DOCUMENT_MIB = 256, NAMED_FILE_MIB = 4096 };

/* Does not wait for a writer, if the path is a pipe. */
static const char *read_file(const char *path, int most_mib, arena *in, size_t *bytes,
                             first_error *of) {
    struct stat facts;
    char *content = NULL;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 || fstat(file, &facts) != 0)
        note_failure(of, VL_ERR_NOT_FOUND, "cannot open %s: %s", path, strerror(errno));
    else if (!S_ISREG(facts.st_mode) || facts.st_size > (off_t)most_mib << 20)
        note_failure(of, VL_ERR_INVALID, "%s must be a regular file of at most %d MiB", path,
                     most_mib);
    else
        content = arena_allocate(in, *bytes = (size_t)facts.st_size, 1, of);
    for (size_t done = 0; content && done < *bytes && is_ok(of);) {
        const ssize_t got = read(file, content + done, *bytes - done);
        if (got > 0)
            done += (size_t)got;
        else if (!got || errno != EINTR)
            note_failure(of, VL_ERR_INVALID, "cannot read the whole of %s", path);
    }
    if (file >= 0) close(file);
    return is_ok(of) ? content : NULL;
}

static void parse(document *file, const char *text, size_t bytes) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* cJSON's last error is a global */
    const char *stop = text, *line_start = text;
    size_t line = 1;
    if (strlen(text) != bytes) {
        note_failure(file->of, VL_ERR_INVALID, "%s has zero bytes in it; save it as UTF-8 text",
                     file->path);
        return;
    }
    pthread_mutex_lock(&lock);
    file->tree = cJSON_ParseWithLengthOpts(text, bytes + 1, &stop, true);
    pthread_mutex_unlock(&lock);
    if (file->tree) return;
    for (const char *next = text; next < stop; next++) {
        line += *next == '\n';
        if (*next == '\n') line_start = next + 1;
    }
    note_failure(file->of, VL_ERR_INVALID,
                 "%s:%zu:%td: this is not JSON; look just before it for a comment, a stray or "
                 "missing comma, quote or bracket, or nesting more than 200 deep",
                 file->path, line, stop - line_start + 1);
}

node json_open(document *file) {
    arena scratch = {0};
    size_t bytes = 0;
    const char *text = read_file(file->path, DOCUMENT_MIB, &scratch, &bytes, file->of);
    if (text) parse(file, text, bytes);
    arena_free(scratch);
    return (node){.file = file, .value = file->tree};
}

void json_close(document *file) { cJSON_Delete(file->tree); }

/* Such as "thunks[2].slices[0]". It is written backwards, so a deep one loses its beginning. */
static short_text place_of(const node *at) {
    short_text place = {"the plan"};
    char backwards[200] = "", *start = backwards + sizeof backwards - 1, part[48];
    for (; at->parent; at = at->parent) {
        const int length =
            at->key ? sprintf(part, ".%.40s", at->key) : sprintf(part, "[%zu]", at->position);
        if (length > start - backwards) break;
        memcpy(start -= length, part, (size_t)length);
    }
    if (*start) sprintf(place.text, "%s%s", at->parent ? "..." : "", start + (*start == '.'));
    return place;
}

void json_reject(node at, const char *format, ...) {
    char problem[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    note_failure(at.file->of, VL_ERR_INVALID, "%s: %s: %s", at.file->path, place_of(&at).text,
                 problem);
}

static bool expect(node at, bool holds, const char *wanted) {
    if (!holds) json_reject(at, at.value ? "it must be %s" : "it is missing; give %s", wanted);
    return holds && is_ok(at.file->of);
}

static bool is_among(const char *key, const char *keys) {
    for (size_t length = 0; *keys; keys += length + (keys[length] == ' ')) {
        length = strcspn(keys, " ");
        if (!strncmp(key, keys, length) && !key[length]) return true;
    }
    return false;
}

bool json_object(node at, const char *keys) {
    if (!expect(at, cJSON_IsObject(at.value), "an object")) return false;
    for (const cJSON *next = at.value->child; keys && next && is_ok(at.file->of);
         next = next->next) {
        if (!is_among(next->string, keys))
            json_reject(at, "'%.40s' means nothing here; the keys are: %s", next->string, keys);
        else if (cJSON_GetObjectItemCaseSensitive(at.value, next->string) != next)
            json_reject(at, "'%s' is given twice; keep one", next->string);
    }
    return is_ok(at.file->of);
}

node json_member(const node *object, const char *key) {
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(object->value, key);
    /* Writers often put null for what they leave out. */
    return (node){object->file, cJSON_IsNull(value) ? NULL : value, object, key, 0};
}

size_t json_array(node at, size_t most) {
    if (!expect(at, cJSON_IsArray(at.value), "an array")) return 0;
    const size_t count = (size_t)cJSON_GetArraySize(at.value);
    if (count > most) json_reject(at, "it has %zu elements, and the limit is %zu", count, most);
    return count > most ? 0 : count;
}

node json_first(const node *array) {
    const bool has_any = array->value && is_ok(array->file->of);
    return (node){array->file, has_any ? array->value->child : NULL, array, NULL, 0};
}

node json_next(node element) {
    element.value = is_ok(element.file->of) ? element.value->next : NULL;
    element.position++;
    return element;
}

void *json_list(node at, size_t each, size_t *count) {
    *count = json_array(at, VL_MAX_PLAN_ITEMS);
    return arena_allocate(at.file->in, *count, each, at.file->of);
}

int64_t json_integer(node at, int64_t least, int64_t most) {
    const double number = cJSON_GetNumberValue(at.value); /* NaN for anything else */
    char wanted[80];
    if (number >= (double)least && number <= (double)most && number == (double)(int64_t)number)
        return (int64_t)number;
    sprintf(wanted, "a whole number from %" PRId64 " to %" PRId64, least, most);
    expect(at, false, wanted);
    return least;
}

double json_number(node at) {
    const double number = cJSON_GetNumberValue(at.value);
    return expect(at, isfinite(number), "a finite number") ? number : 0;
}

bool json_boolean(node at) {
    return expect(at, cJSON_IsBool(at.value), "true or false") && cJSON_IsTrue(at.value);
}

const char *json_text(node at) {
    const char *text = cJSON_GetStringValue(at.value);
    text = expect(at, text, "a string") ? arena_text(at.file->in, text, at.file->of) : NULL;
    return text ? text : "";
}

int json_choice(node at, const char *const *names) {
    const char *text = cJSON_GetStringValue(at.value);
    char wanted[200] = "one of:", *end = wanted + strlen(wanted);
    for (int i = 0; names[i]; i++) {
        if (!*names[i]) continue;
        if (text && !strcmp(text, names[i])) return i;
        end += sprintf(end, " \"%s\"", names[i]);
    }
    expect(at, false, wanted);
    return 0;
}

const char *json_file(node at, size_t *bytes) {
    const char *name = json_text(at), *slash = strrchr(at.file->path, '/');
    const int folder = slash && *name != '/' ? (int)(slash + 1 - at.file->path) : 0;
    char path[PATH_MAX];
    first_error reading = {0};
    if (snprintf(path, sizeof path, "%.*s%s", folder, at.file->path, name) >= (int)sizeof path)
        json_reject(at, "the path is too long");
    if (!is_ok(at.file->of)) return NULL;
    const char *content = read_file(path, NAMED_FILE_MIB, at.file->in, bytes, &reading);
    if (content) return content;
    json_reject(at, "%s", reading.error.message);
    at.file->of->status = reading.status;
    return NULL;
}
