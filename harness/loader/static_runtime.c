#include "static_runtime.h"

#include "base/elf_file.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { JUMP_BYTES = 12, MOST_EARLY_OBJECTS = 256 };

typedef struct target {
    const char *name;
    uint64_t address;
} target;

/* An auditor lives in a namespace of its own and cannot use dlsym on the program's libraries, so it
 * reads their addresses from their files. */
typedef struct runtime {
    const char *file;
    const struct link_map *map;
    target *targets; /* by name; read at first need */
    size_t target_count;
} runtime;

static const char *session_directory;
static runtime runtime_12 = {.file = "/libcudart.so.12"}, runtime_13 = {.file = "/libcudart.so.13"};
/* The program itself, and whatever is preloaded, are mapped before the runtimes. */
static const struct link_map *early_objects[MOST_EARLY_OBJECTS];
static size_t early_count;

void expect_simulated_runtimes(const char *directory) { session_directory = directory; }

static int by_name(const void *a, const void *b) {
    return strcmp(((const target *)a)->name, ((const target *)b)->name);
}

static void read_targets(runtime *of) {
    vl_elf elf; /* stays open for the names' sake */
    if (of->targets || !vl_elf_open(&elf, of->map->l_name)) return;
    vl_elf_use_exported_symbols(&elf);
    of->targets = calloc(elf.symbol_count + 1, sizeof(target));
    for (size_t i = 0; of->targets && i < elf.symbol_count; i++) {
        const char *name = vl_elf_function_name(&elf, &elf.symbols[i]);
        if (name)
            of->targets[of->target_count++] =
                (target){name, of->map->l_addr + elf.symbols[i].st_value};
    }
    if (of->targets) qsort(of->targets, of->target_count, sizeof(target), by_name);
}

/* A few functions are shorter than the jump, but padding follows them. */
static bool has_room(const vl_elf *elf, const Elf64_Sym *function) {
    for (size_t i = 0; function->st_size < JUMP_BYTES && i < elf->symbol_count; i++) {
        uint64_t distance = elf->symbols[i].st_value - function->st_value;
        if (distance > 0 && distance < JUMP_BYTES && vl_elf_function_name(elf, &elf->symbols[i]))
            return false;
    }
    return function->st_size >= JUMP_BYTES || function->st_value % 16 == 0;
}

static const target *target_for(const vl_elf *elf, const Elf64_Sym *symbol, const runtime *to) {
    const target key = {.name = vl_elf_function_name(elf, symbol)};
    if (!key.name || (strncmp(key.name, "cuda", 4) != 0 && strncmp(key.name, "__cuda", 6) != 0))
        return NULL;
    const target *found = bsearch(&key, to->targets, to->target_count, sizeof key, by_name);
    return found && has_room(elf, symbol) ? found : NULL;
}

/* mov rax, address; jmp rax. No CUDA function is variadic, so rax carries nothing. */
static void write_jump(unsigned char *code, uint64_t address) {
    code[0] = 0x48;
    code[1] = 0xb8;
    memcpy(code + 2, &address, sizeof address);
    code[10] = 0xff;
    code[11] = 0xe0;
}

/* If this fails, the real runtime runs, asks the model for its tables, and is reported. */
static void patch(const vl_elf *elf, uint64_t base, runtime *to) {
    uint64_t low = UINT64_MAX, high = 0;
    read_targets(to);
    for (size_t i = 0; to->targets && i < elf->symbol_count; i++) {
        if (!target_for(elf, &elf->symbols[i], to)) continue;
        low = vl_min(low, base + elf->symbols[i].st_value);
        high = vl_max(high, base + elf->symbols[i].st_value + JUMP_BYTES);
    }
    low -= low % (uint64_t)getpagesize();
    if (!high || mprotect((void *)low, high - low, PROT_READ | PROT_WRITE) != 0) return;
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const target *found = target_for(elf, &elf->symbols[i], to);
        if (found) write_jump((unsigned char *)(base + elf->symbols[i].st_value), found->address);
    }
    mprotect((void *)low, high - low, PROT_READ | PROT_EXEC);
}

static void examine(const struct link_map *map) {
    vl_elf elf;
    if (!vl_elf_open(&elf, map->l_name[0] ? map->l_name : "/proc/self/exe")) return;
    /* `strip -x` keeps most names but drops those that the program uses. */
    if (vl_elf_find_function(&elf, "__cudaRegisterFatBinary") &&
        vl_elf_find_function(&elf, "cudaMalloc"))
        patch(&elf, map->l_addr,
              vl_elf_find_function(&elf, "cudaThreadExit") ? &runtime_12 : &runtime_13);
    vl_elf_close(&elf);
}

void redirect_static_runtime(const struct link_map *map) {
    if (!session_directory) return;
    const size_t length = strlen(session_directory);
    if (!strncmp(map->l_name, session_directory, length)) {
        if (!strcmp(map->l_name + length, runtime_12.file)) runtime_12.map = map;
        if (!strcmp(map->l_name + length, runtime_13.file)) runtime_13.map = map;
    } else if (early_count < MOST_EARLY_OBJECTS) {
        early_objects[early_count++] = map;
    }
    while (runtime_12.map && runtime_13.map && early_count) examine(early_objects[--early_count]);
}
