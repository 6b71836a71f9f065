/* A cubin is an ELF file of machine code, which we cannot run. It gives the layout of each kernel's
 * parameters and the variables' initial values. With line information, it also holds its PTX. */
#include "image.h"

#include <elf.h>

/* The records of a .nv.info section, as `cuobjdump -elf` lists them. */
enum { FORMAT_SIZED = 4 };
enum {
    INFO_MOST_THREADS = 0x05,
    INFO_STACK = 0x12,
    INFO_PARAMETER = 0x17,
    INFO_REGISTERS = 0x2f,
    INFO_LARGE_PARAMETER = 0x45
};
enum { SYMBOL_IS_MANAGED = 0x04, SYMBOL_IS_KERNEL = 0x10, RELOCATABLE_OBJECT = 13 };

typedef struct cubin {
    vl_image *image;
    const char *data;
    Elf64_Ehdr header;
    Elf64_Shdr *sections;
    bool *is_relocated; /* for each section */
    text section_names;
    symbol **kernels; /* by the index of their ELF symbols */
    size_t symbol_count;
    name_map kernel_names;
} cubin;

static size_t measure_cubin(const void *data) {
    Elf64_Ehdr header; /* the tables of sections and segments come last */
    memcpy(&header, data, sizeof header);
    return vl_max(vl_add(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)),
                  vl_add(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)));
}

static text contents(const cubin *file, size_t index, size_t size) {
    if (index >= file->header.e_shnum) return text_of("");
    const Elf64_Shdr *section = &file->sections[index];
    if (section->sh_type == SHT_NOBITS || vl_add(section->sh_offset, section->sh_size) > size)
        return text_of("");
    return (text){file->data + section->sh_offset, section->sh_size};
}

static text string_at(text table, size_t offset) {
    if (offset >= table.length) return text_of("");
    return (text){table.start + offset, strnlen(table.start + offset, table.length - offset)};
}

static bool take_prefix(text *name, const char *prefix) {
    const size_t length = strlen(prefix);
    if (name->length < length || memcmp(name->start, prefix, length) != 0) return false;
    *name = (text){name->start + length, name->length - length};
    return true;
}

static text section_name(const cubin *file, size_t index) {
    if (index >= file->header.e_shnum) return text_of("");
    return string_at(file->section_names, file->sections[index].sh_name);
}

static void add_variable(cubin *file, const Elf64_Sym *entry, text name, size_t size) {
    text section = section_name(file, entry->st_shndx);
    const bool is_constant = take_prefix(&section, ".nv.constant");
    if (!is_constant && !take_prefix(&section, ".nv.global")) return;
    vl_symbol *made = &new_symbol(file->image, name, VL_SYMBOL_VARIABLE)->public;
    made->bytes = entry->st_size;
    made->constant = is_constant;
    made->managed = entry->st_other & SYMBOL_IS_MANAGED;
    const text values = contents(file, entry->st_shndx, size);
    if ((!is_constant && !section.length) ||
        vl_add(entry->st_value, entry->st_size) > values.length)
        return;
    made->initial_bytes = entry->st_size;
    made->initial = (uint8_t *)arena_copy(&file->image->memory,
                                          (text){values.start + entry->st_value, entry->st_size});
    made->has_unknown_value = file->is_relocated[entry->st_shndx] && entry->st_size % 8 == 0;
}

static void read_symbols(cubin *file, size_t index, size_t size, int architecture) {
    const text table = contents(file, index, size);
    const text names = contents(file, file->sections[index].sh_link, size);
    file->symbol_count = table.length / sizeof(Elf64_Sym);
    file->kernels = (symbol **)zeroed(file->symbol_count * sizeof(symbol *));
    for (size_t i = 0; i < file->symbol_count; i++) {
        Elf64_Sym entry;
        memcpy(&entry, table.start + i * sizeof entry, sizeof entry);
        const text name = string_at(names, entry.st_name);
        const unsigned type = ELF64_ST_TYPE(entry.st_info);
        if (entry.st_shndx == SHN_UNDEF) file->image->imports |= import_named(name);
        if (!entry.st_size || entry.st_shndx == SHN_UNDEF) continue;
        if (type == STT_OBJECT || type == RELOCATABLE_OBJECT)
            add_variable(file, &entry, name, size);
        if (type != STT_FUNC || !(entry.st_other & SYMBOL_IS_KERNEL)) continue;
        file->kernels[i] = new_symbol(file->image, name, VL_SYMBOL_KERNEL);
        file->kernels[i]->public.architecture = architecture;
        file->kernels[i]->public.code_bytes = (uint32_t)entry.st_size;
        map_set(&file->kernel_names, name, file->kernels[i]);
    }
}

/* The last parameter comes first. */
static bool add_parameter(cubin *file, vl_symbol *kernel, const uint32_t *words, bool is_large) {
    const uint32_t ordinal = words[1] & 0xffff;
    const vl_parameter added = {words[1] >> 16, is_large ? words[2] & 0xffff : words[2] >> 18};
    if (ordinal > VL_MOST_PARAMETER_BYTES || added.offset + added.bytes > VL_MOST_PARAMETER_BYTES)
        return false;
    if (ordinal >= kernel->parameter_count) {
        vl_parameter *more = arena_take(&file->image->memory, (ordinal + 1) * sizeof added);
        for (size_t i = 0; i < kernel->parameter_count; i++) more[i] = kernel->parameters[i];
        kernel->parameters = more;
        kernel->parameter_count = ordinal + 1;
    }
    ((vl_parameter *)kernel->parameters)[ordinal] = added;
    kernel->bytes = vl_max(kernel->bytes, added.offset + added.bytes);
    return true;
}

/* `kernel` is NULL for the section that speaks of the whole file. */
static bool read_info(cubin *file, text records, vl_symbol *kernel) {
    for (size_t at = 0; at + 4 <= records.length;) {
        const uint8_t *record = (const uint8_t *)records.start + at;
        const size_t bytes = record[0] == FORMAT_SIZED ? record[2] | record[3] << 8 : 0;
        uint32_t words[3] = {0};
        if ((at += 4 + bytes) > records.length) return false;
        memcpy(words, record + 4, vl_min(bytes, sizeof words));
        symbol *named = words[0] < file->symbol_count ? file->kernels[words[0]] : NULL;
        if (named && record[1] == INFO_REGISTERS) named->public.registers = words[1];
        if (named && record[1] == INFO_STACK && words[1] != UINT32_MAX)
            named->public.compiled_stack = words[1];
        if (!kernel) continue;
        if (record[1] == INFO_MOST_THREADS) kernel->most_threads = words[0] * words[1] * words[2];
        if ((record[1] == INFO_PARAMETER || record[1] == INFO_LARGE_PARAMETER) &&
            !add_parameter(file, kernel, words, record[1] == INFO_LARGE_PARAMETER))
            return false;
    }
    return true;
}

/* A zero byte ends each line. PTX that we cannot read leaves us with the cubin alone. */
static void add_embedded_ptx(vl_image *image, text lines) {
    char *ptx = arena_copy(&image->memory, lines);
    for (size_t i = 0; i < lines.length; i++) {
        if (!ptx[i]) ptx[i] = '\n';
    }
    add_ptx(image, ptx, false);
}

static bool read_section(cubin *file, size_t index, size_t size) {
    text name = section_name(file, index);
    const text bytes = contents(file, index, size);
    if (take_prefix(&name, ".nv_debug_ptx_txt")) add_embedded_ptx(file->image, bytes);
    if (text_is(name, ".nv.info")) return read_info(file, bytes, NULL);
    const bool is_info = take_prefix(&name, ".nv.info.");
    if (!is_info && !take_prefix(&name, ".nv.shared.")) return true;
    vl_symbol *kernel = map_find(&file->kernel_names, name);
    if (kernel && !is_info) /* from 9.0 on, it counts the kibibyte that the system keeps */
        kernel->compiled_shared = (uint32_t)vl_subtract(file->sections[index].sh_size,
                                                        kernel->architecture >= 90 ? VL_KIB : 0);
    return !kernel || !is_info || read_info(file, bytes, kernel);
}

static bool read_sections(cubin *file, size_t size, int architecture) {
    const size_t count = file->header.e_shnum;
    file->section_names = contents(file, file->header.e_shstrndx, size);
    for (const Elf64_Shdr *section = file->sections; section < file->sections + count; section++) {
        if ((section->sh_type == SHT_REL || section->sh_type == SHT_RELA) && section->sh_size &&
            section->sh_info < count)
            file->is_relocated[section->sh_info] = true;
    }
    for (size_t i = 0; i < count && !file->kernels; i++) {
        if (file->sections[i].sh_type == SHT_SYMTAB) read_symbols(file, i, size, architecture);
    }
    for (size_t i = 0; i < count; i++) {
        if (!read_section(file, i, size)) return false;
    }
    return true;
}

vl_image_status add_cubin(vl_image *image, const void *data, size_t size, int architecture) {
    cubin file = {.image = image, .data = data};
    if (size < sizeof file.header) return refuse_image(image, "the cubin is cut short");
    memcpy(&file.header, data, sizeof file.header);
    if (file.header.e_ident[EI_CLASS] != ELFCLASS64 || file.header.e_machine != EM_CUDA)
        return refuse_image(image, "the ELF file is not a cubin");
    const size_t end = measure_cubin(data), table = file.header.e_shnum * sizeof(Elf64_Shdr);
    if (end > vl_min(size, MOST_IMAGE_BYTES)) return refuse_image(image, "the cubin is cut short");
    file.sections = memcpy(zeroed(table), file.data + file.header.e_shoff, table);
    file.is_relocated = zeroed(file.header.e_shnum);
    const bool is_sound = read_sections(&file, size == SIZE_MAX ? end : size, architecture);
    free(file.sections);
    free(file.is_relocated);
    free((void *)file.kernels);
    free(file.kernel_names.entries);
    return is_sound ? VL_IMAGE_READ : refuse_image(image, "the cubin's parameters are damaged");
}
