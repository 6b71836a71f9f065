#include "module_image.h"

#include "base/elf_file.h"
#include "base/util.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define FAT_BINARY_MAGIC 0xba55ed50U
#define FAT_WRAPPER_MAGIC 0x466243b1U

static image_kind read_cubin(const void *image, size_t size, symbol_taker *take, void *state) {
    const Elf64_Ehdr *header = image;
    vl_elf elf;
    if (size < sizeof *header) return IMAGE_INVALID;
    /* The tables of sections and segments come last. */
    const uint64_t end =
        vl_max(vl_add(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)), header->e_phoff);
    if (end > size || !vl_elf_read(&elf, image, end)) return IMAGE_INVALID;
    for (size_t i = 0; i < elf.symbol_count; i++) {
        const Elf64_Sym *entry = &elf.symbols[i];
        const char *name = entry->st_name < elf.names_size ? elf.names + entry->st_name : "";
        unsigned type = ELF64_ST_TYPE(entry->st_info);
        if (type != STT_SECTION && entry->st_size)
            take(state, name, strlen(name), type == STT_FUNC ? 0 : entry->st_size);
    }
    return IMAGE_CUBIN;
}

/* Reads a line such as ".visible .entry add(" or ".global .align 4 .b8 table[64];". */
static void read_ptx_line(const char *word, symbol_taker *take, void *state) {
    uint64_t bytes = 0;
    bool is_kernel = false, is_variable = false;
    for (word += strspn(word, " \t"); *word == '.' || isdigit((unsigned char)*word);
         word += strspn(word, " \t")) {
        is_kernel |= !strncmp(word, ".entry", 6);
        is_variable |= !strncmp(word, ".global", 7) || !strncmp(word, ".const", 6);
        if (word[0] == '.' && word[1] && isdigit((unsigned char)word[2]) && word[1] != 'v')
            bytes = strtoull(word + 2, NULL, 10) / 8;
        word += strcspn(word, " \t\n");
    }
    size_t length = strcspn(word, " \t\r\n([;=");
    for (const char *index = word + length; *index == '['; index += *index == ']') {
        bytes = vl_multiply(bytes, strtoull(index + 1, NULL, 10));
        index += strcspn(index, "]\n");
    }
    if (length && (is_kernel || (is_variable && bytes)))
        take(state, word, length, is_kernel ? 0 : bytes);
}

image_kind read_module_image(const void *image, size_t size, symbol_taker *take, void *state) {
    uint32_t magic = 0;
    memcpy(&magic, image, strnlen(image, sizeof magic));
    if (magic == FAT_BINARY_MAGIC || magic == FAT_WRAPPER_MAGIC) return IMAGE_FAT;
    if (!memcmp(&magic, ELFMAG, SELFMAG)) return read_cubin(image, size, take, state);
    if (!strstr(image, ".version")) return IMAGE_INVALID;
    for (const char *line = image; line; line = strchr(line, '\n'))
        read_ptx_line(line += *line == '\n', take, state);
    return IMAGE_PTX;
}
