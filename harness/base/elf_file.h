/* Reads an ELF file's full symbol table, where a statically linked CUDA runtime keeps its names. */
#ifndef VL_ELF_FILE_H
#define VL_ELF_FILE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct vl_elf {
    const unsigned char *bytes;
    size_t size;
    const Elf64_Sym *symbols; /* none in a stripped file */
    size_t symbol_count;
    const char *names;
    size_t names_size;
} vl_elf;

/* False for anything but a readable 64-bit ELF file. */
bool vl_elf_open(vl_elf *elf, const char *path);
void vl_elf_close(vl_elf *elf);
/* The same for an image in memory, which needs no close. */
bool vl_elf_read(vl_elf *elf, const void *bytes, size_t size);
/* Switches to the dynamic symbols, which even a stripped file has. */
void vl_elf_use_exported_symbols(vl_elf *elf);

const Elf64_Shdr *vl_elf_section(const vl_elf *elf, const char *name);
/* The name of a function that the file defines; NULL for any other symbol. */
const char *vl_elf_function_name(const vl_elf *elf, const Elf64_Sym *symbol);
const Elf64_Sym *vl_elf_find_function(const vl_elf *elf, const char *name);

#endif
