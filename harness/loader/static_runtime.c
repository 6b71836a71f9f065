#include "static_runtime.h"

#include "base/elf_file.h"
#include "base/util.h"
#include "unknown_calls.h"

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
typedef struct library {
    const char *file;
    const struct link_map *map;
    target *targets; /* by name; read at first need */
    size_t target_count;
} library;

static const char *session_directory;
static library driver = {.file = "/libvramlab_driver.so"};
static library runtime_12 = {.file = "/libcudart.so.12"}, runtime_13 = {.file = "/libcudart.so.13"};
/* The program itself, and whatever is preloaded, are mapped before the runtimes. */
static const struct link_map *early_objects[MOST_EARLY_OBJECTS];
static size_t early_count;

void expect_simulated_runtimes(const char *directory) { session_directory = directory; }

static int by_name(const void *a, const void *b) {
    return strcmp(((const target *)a)->name, ((const target *)b)->name);
}

static void read_targets(library *of) {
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

static uint64_t address_in(library *of, const char *name) {
    const target key = {.name = name};
    read_targets(of);
    const target *found =
        of->targets ? bsearch(&key, of->targets, of->target_count, sizeof key, by_name) : NULL;
    return found ? found->address : 0;
}

static bool is_simulated_call(const char *name) {
    if (strncmp(name, "cuda", 4) != 0) return address_in(&driver, name);
    return address_in(&runtime_13, name) || address_in(&runtime_12, name);
}

static uint64_t stub_for(const char *name) {
    return make_reporting_stub(name, address_in(&driver, "vl_model_unimplemented"));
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

/* 0 if the symbol is not a function that the simulated runtime has. */
static uint64_t target_for(const vl_elf *elf, const Elf64_Sym *symbol, library *to) {
    const char *name = vl_elf_function_name(elf, symbol);
    if (!name || (strncmp(name, "cuda", 4) != 0 && strncmp(name, "__cuda", 6) != 0)) return 0;
    const uint64_t found = address_in(to, name);
    return found && has_room(elf, symbol) ? found : 0;
}

/* The runtime's code is all in one piece, so what lies among its functions is not the program's. */
static uint64_t stub_if_newer(const vl_elf *elf, const Elf64_Sym *symbol) {
    const char *name = vl_elf_function_name(elf, symbol);
    return name && is_named_like_a_call(name) && !is_simulated_call(name) && has_room(elf, symbol)
               ? stub_for(name)
               : 0;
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
static void patch(const vl_elf *elf, uint64_t base, library *to) {
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < elf->symbol_count; i++) {
        if (!target_for(elf, &elf->symbols[i], to)) continue;
        low = vl_min(low, base + elf->symbols[i].st_value);
        high = vl_max(high, base + elf->symbols[i].st_value + JUMP_BYTES);
    }
    const uint64_t start = low - low % (uint64_t)getpagesize();
    if (!high || mprotect((void *)start, high - start, PROT_READ | PROT_WRITE) != 0) return;
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const uint64_t address = base + elf->symbols[i].st_value;
        if (address < low || address + JUMP_BYTES > high) continue;
        uint64_t destination = target_for(elf, &elf->symbols[i], to);
        if (!destination) destination = stub_if_newer(elf, &elf->symbols[i]);
        if (destination) write_jump((unsigned char *)address, destination);
    }
    mprotect((void *)start, high - start, PROT_READ | PROT_EXEC);
}

/* XLA has a trampoline, with no size, for each function of every version. Those load the shared
 * runtime themselves, and their names do not tell which version's structures the caller uses. */
static bool is_implemented(const Elf64_Sym *function) { return function && function->st_size; }

static void examine(const struct link_map *map) {
    vl_elf elf;
    if (!vl_elf_open(&elf, map->l_name[0] ? map->l_name : "/proc/self/exe")) return;
    /* `strip -x` keeps most names but drops those that the program uses. */
    if (vl_elf_find_function(&elf, "__cudaRegisterFatBinary") &&
        is_implemented(vl_elf_find_function(&elf, "cudaMalloc")))
        patch(&elf, map->l_addr,
              vl_elf_find_function(&elf, "cudaThreadExit") ? &runtime_12 : &runtime_13);
    vl_elf_use_exported_symbols(&elf);
    bind_unknown_imports(&elf, map, is_simulated_call, stub_for);
    vl_elf_close(&elf);
}

void redirect_static_runtime(const struct link_map *map) {
    if (!session_directory) return;
    const size_t length = strlen(session_directory);
    if (!strncmp(map->l_name, session_directory, length)) {
        if (!strcmp(map->l_name + length, runtime_12.file)) runtime_12.map = map;
        if (!strcmp(map->l_name + length, runtime_13.file)) runtime_13.map = map;
        if (!strcmp(map->l_name + length, driver.file)) driver.map = map;
    } else if (early_count < MOST_EARLY_OBJECTS) {
        early_objects[early_count++] = map;
    }
    while (driver.map && runtime_12.map && runtime_13.map && early_count)
        examine(early_objects[--early_count]);
}
