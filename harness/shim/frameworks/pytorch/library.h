// One of PyTorch's loaded libraries, whose calls and virtual tables can be sent to our functions.
#ifndef VL_PYTORCH_LIBRARY_H
#define VL_PYTORCH_LIBRARY_H

extern "C" {
#include "base/elf_file.h"
}

#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <string>
#include <sys/mman.h>
#include <unistd.h>

// The page stays writable, since it may hold data that was.
template <typename Function> bool overwrite(void **slot, Function *ours) {
    const auto page = static_cast<uintptr_t>(getpagesize());
    void *start = reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(slot) & -page);
    if (mprotect(start, page, PROT_READ | PROT_WRITE) != 0) return false;
    *slot = reinterpret_cast<void *>(ours);
    return true;
}

class Library {
  public:
    explicit Library(const char *name) : handle(dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) {
        is_open = handle && dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void *>(&map)) == 0 &&
                  vl_elf_open(&elf, map->l_name);
    }
    ~Library() {
        if (is_open) vl_elf_close(&elf);
    }
    Library(const Library &) = delete;
    Library &operator=(const Library &) = delete;

    template <typename Pointer> bool find(const char *name, Pointer *found) const {
        *found = is_open ? reinterpret_cast<Pointer>(dlsym(handle, name)) : nullptr;
        return *found;
    }

    // Sends the library's calls of an exported function to ours. Its name starts with `name`, and
    // unless `is_prefix`, ends there.
    template <typename Function>
    bool divert(const char *name, Function **real, Function *ours, bool is_prefix = false) const {
        const size_t length = std::strlen(name) + !is_prefix;
        vl_elf exported = elf;
        vl_elf_use_exported_symbols(&exported);
        for (const char *table : {".rela.plt", ".rela.dyn"}) {
            const Elf64_Shdr *section = vl_elf_section(&elf, table);
            if (!section) continue;
            const auto *rows = reinterpret_cast<const Elf64_Rela *>(elf.bytes + section->sh_offset);
            for (size_t i = 0; i < section->sh_size / sizeof *rows; i++) {
                const char *called =
                    exported.names + exported.symbols[ELF64_R_SYM(rows[i].r_info)].st_name;
                if (std::strncmp(called, name, length) == 0)
                    return find(called, real) &&
                           overwrite(reinterpret_cast<void **>(map->l_addr + rows[i].r_offset),
                                     ours);
            }
        }
        return false;
    }

    // The order of the later slots changes between releases, so a stripped library keeps its own.
    template <typename Function>
    void divert_method(void **slots, const std::string &name, Function **real,
                       Function *ours) const {
        const Elf64_Sym *symbol = vl_elf_find_function(&elf, name.c_str());
        if (!symbol) return;
        *real = reinterpret_cast<Function *>(map->l_addr + symbol->st_value);
        for (size_t i = 0; i < MOST_SLOTS; i++) {
            if (slots[i] == reinterpret_cast<void *>(*real) && overwrite(&slots[i], ours)) return;
        }
    }

  private:
    static constexpr size_t MOST_SLOTS = 64;

    void *handle;
    link_map *map = nullptr;
    vl_elf elf{};
    bool is_open;
};

#endif
