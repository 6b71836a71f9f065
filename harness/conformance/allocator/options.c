#include "options.h"

#include <ctype.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vramlab/subject.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

enum { MOST_SETTINGS = 48, MOST_GUESSES = 160, MOST_TEXT_BYTES = 1 << 18, MANY_CALLS = 1000 };

static struct {
    bool is_known;
    bool needs_users_folder;         /* as for an option that names a file to read */
    size_t guesses, options_guessed; /* so far, for a probe that goes on where one crashed */
    size_t count;
    setting all[MOST_SETTINGS + 1];
} *found;

static bool is_listening;
static struct {
    char name[sizeof found->all->name];
    const void *caller;
} variables[4 * MOST_SETTINGS];
static _Atomic size_t variable_count;

/* Before the first fork, so that it outlasts a trial that ends its process. */
__attribute__((constructor)) static void share_settings(void) {
    found = shared_with_children(sizeof *found);
}

/* Takes the place of the C library's, to hear what the subject asks for. */
VL_API char *getenv(const char *name) {
    const size_t length = strlen(name), index = is_listening ? variable_count++ : SIZE_MAX;
    if (index < VL_COUNT(variables) && length < sizeof variables->name) {
        memcpy(variables[index].name, name, length + 1);
        variables[index].caller = __builtin_return_address(0);
    }
    for (char **next = environ; next && *next; next++) {
        if (!strncmp(*next, name, length) && (*next)[length] == '=') return *next + length + 1;
    }
    return NULL;
}

static bool assigns(const char *assignment, const char *name, size_t length) {
    return !strncmp(assignment, name, length) && strcspn(assignment, "=") == length;
}

void override_option(const char *assignment) {
    static const char *const *users;
    static const char *options[MOST_SETTINGS + 2];
    static char added[sizeof(setting)];
    size_t count = 0;
    if (!users) users = subject.options;
    subject.options = users;
    if (!assignment) return;
    snprintf(added, sizeof added, "%s", assignment);
    for (const char *const *next = users; *next && count < MOST_SETTINGS; next++) {
        if (!assigns(*next, added, strcspn(added, "="))) options[count++] = *next;
    }
    options[count++] = added;
    options[count] = NULL;
    subject.options = options;
}

void move_to_session(void) {
    if (!found->needs_users_folder && chdir(vl_shim_session()->directory))
        cannot_write_in_session();
}

static setting *add_setting(setting added) {
    for (setting *next = found->all; next < found->all + found->count; next++) {
        if (!strcmp(next->name, added.name) && next->is_choice == added.is_choice &&
            (!added.is_choice || !strcmp(next->value, added.value)))
            return NULL;
    }
    if (found->count == MOST_SETTINGS) return NULL;
    found->all[found->count] = added;
    return &found->all[found->count++];
}

/* From "NAME" or "NAME=VALUE". */
static setting parsed(const char *text, size_t length) {
    setting made = {0};
    const size_t name = vl_min(strcspn(text, "="), length);
    snprintf(made.name, sizeof made.name, "%.*s", (int)name, text);
    if (name < length)
        snprintf(made.value, sizeof made.value, "%.*s", (int)(length - name - 1), text + name + 1);
    return made;
}

typedef struct response {
    vl_status status;
    uint64_t bytes, calls;
} response;

static response respond_to(const char *assignment) {
    override_option(assignment);
    response made = {try_create() ? VL_OK : fixture.last.status, calls.acquired_bytes,
                     calls_made(VL_ALL_POINTS)};
    const step creation = fixture.last;
    for (uint64_t bytes = 1000; fixture.created && bytes < 64 * VL_MIB; bytes *= 40) {
        block *taken = try_allocate_block(bytes);
        made.bytes = vl_mix(made.bytes) + calls.acquired_bytes;
        made.calls += calls_made(VL_ALL_POINTS);
        if (taken && try_free_block(taken)) made.bytes += calls_made(GIVE_BACK_POINTS);
    }
    destroy();
    override_option(NULL);
    fixture.last = creation;
    return made;
}

static bool differ(response a, response b) { return a.status != b.status || a.bytes != b.bytes; }

/* What the subject makes of an option that it cannot have. */
static response to_nonsense;

/* A word is an option if the subject treats it otherwise than nonsense, as by crashing. */
static void try_word(setting guess, bool is_likely) {
    static size_t guesses;
    if (!isalpha((unsigned char)guess.name[0])) return;
    guesses++;
    if (guesses <= found->guesses || guesses > MOST_GUESSES) return;
    found->guesses = guesses;
    setting *added = add_setting(guess);
    if (!added) return;
    const response usual =
        respond_to(text_of("%s=%s", guess.name, guess.is_choice ? guess.value : "4099"));
    added->seems_count = usual.calls > MANY_CALLS;
    const bool is_option =
        differ(usual, to_nonsense) ||
        (to_nonsense.status == VL_OK
             ? is_likely
             : !guess.is_choice && differ(respond_to(text_of("%s=1", guess.name)), to_nonsense));
    found->options_guessed += is_option;
    if (!is_option) found->all[--found->count] = (setting){0};
}

/* A refusal often lists what the subject takes. */
static void try_words_of(const char *message) {
    for (size_t length = 0; *(message += strcspn(message, NAME_LETTERS)); message += length) {
        length = strspn(message, NAME_LETTERS);
        try_word(parsed(message, length), false);
        /* As in "pages=large|small". */
        const char *value = message + length;
        setting choice = parsed(message, length);
        choice.is_choice = true;
        while ((*value == '=' || *value == '|') && isalpha((unsigned char)value[1])) {
            const size_t size = strspn(++value, NAME_LETTERS);
            snprintf(choice.value, sizeof choice.value, "%.*s", (int)size, value);
            try_word(choice, false);
            value += size;
        }
    }
}

/* A subject that compares its options with constants has their names among its own texts. */
static void try_texts(const char *start, const char *end, bool with_equals) {
    __typeof__(&vramlab_allocator_declarations) declarations =
        (__typeof__(declarations))dlsym(subject.library, "vramlab_allocator_declarations");
    for (const char *text = start, *zero = NULL; (zero = memchr(text, 0, (size_t)(end - text)));
         text = zero + 1) {
        const size_t name = strspn(text, NAME_LETTERS), length = (size_t)(zero - text);
        if (name < 3 || (declarations && !strcmp(text, declarations())) ||
            length >= sizeof found->all->name || isupper((unsigned char)*text) ||
            (with_equals ? text[name] != '=' : name < length))
            continue;
        setting guess = parsed(text, length);
        guess.is_choice = guess.value[0] && !guess.value[strspn(guess.value, NAME_LETTERS)];
        if (!guess.is_choice) guess.value[0] = '\0';
        try_word(guess, with_equals);
    }
}

static int find_texts(struct dl_phdr_info *library, size_t size, void *bounds) {
    const char **range = (const char **)bounds;
    bool is_past_code = false;
    (void)size;
    if (library->dlpi_addr != link_map_of_subject()->l_addr) return 0;
    for (const Elf64_Phdr *next = library->dlpi_phdr;
         next < library->dlpi_phdr + library->dlpi_phnum; next++) {
        /* Constants follow the code, in its segment or in one of their own. */
        is_past_code |= next->p_type == PT_LOAD && next->p_flags & PF_X;
        if (next->p_type != PT_LOAD || next->p_flags & PF_W || !is_past_code) continue;
        range[0] = (const char *)library->dlpi_addr + next->p_vaddr;
        range[1] = range[0] + vl_min(next->p_filesz, MOST_TEXT_BYTES);
    }
    return 1;
}

static void guess_options(void) {
    const char *texts[2] = {NULL};
    to_nonsense = respond_to("vramlab_nonsense=1");
    if (to_nonsense.status != VL_OK) try_words_of(strdupa(fixture.last.error.message));

    dl_iterate_phdr(find_texts, (void *)texts);
    if (texts[0]) try_texts(texts[0], texts[1], true);
    if (texts[0] && !found->options_guessed) try_texts(texts[0], texts[1], false);
}

static void add_listed_options(const char *list) {
    for (size_t length = 0; *(list += strspn(list, " ,")); list += length) {
        setting listed = parsed(list, length = strcspn(list, " ,"));
        if (!strchr(listed.value, '|')) {
            add_setting(listed);
            continue;
        }
        listed.is_choice = true;
        for (char *rest = strdupa(listed.value); rest; add_setting(listed))
            snprintf(listed.value, sizeof listed.value, "%s", strsep(&rest, "|"));
    }
}

/* A static CUDA runtime reads its own from the subject's library. */
static void add_variables(void) {
    for (size_t i = 0; i < vl_min(variable_count, VL_COUNT(variables)); i++) {
        const char *name = variables[i].name;
        struct link_map *reader = NULL;
        if (!dladdr1(variables[i].caller, &(Dl_info){0}, (void **)&reader, RTLD_DL_LINKMAP) ||
            reader != link_map_of_subject() || !isalpha((unsigned char)*name) ||
            !strncmp(name, "CUDA", 4) || !strncmp(name, "NV", 2) || !strncmp(name, "LD_", 3))
            continue;
        setting read = parsed(name, strlen(name));
        snprintf(read.value, sizeof read.value, "%s", getenv(name) ? getenv(name) : "");
        read.is_variable = true;
        add_setting(read);
    }
}

static void find_settings(const void *unused) {
    (void)unused;
    fixture.unchecked = is_listening = true;
    start_cuda();
    respond_to(NULL);
    is_listening = false;
    add_variables();
    const int folder = open(".", O_PATH | O_CLOEXEC);
    move_to_session();
    found->needs_users_folder |= respond_to(NULL).status != VL_OK;
    if (found->needs_users_folder && fchdir(folder)) return;
    __typeof__(&vramlab_allocator_options) listed =
        (__typeof__(listed))dlsym(subject.library, "vramlab_allocator_options");
    for (const char *const *given = subject.options; *given; given++) {
        if (strchr(*given, '=')) add_setting(parsed(*given, strlen(*given)));
    }
    if (listed)
        add_listed_options(listed());
    else if (!is_process_wide()) /* whose first instance alone would heed one */
        guess_options();
    found->is_known = true;
}

const setting *settings_of_subject(void) {
    for (size_t guesses = SIZE_MAX; !found->is_known && guesses != found->guesses;) {
        guesses = found->guesses;
        probe_subject(find_settings, NULL);
    }
    found->is_known = true;
    return found->all;
}
