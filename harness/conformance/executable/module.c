/* The code of the cases' plans, as PTX and as a cubin. */
#include "fixture.h"

#include <cuda.h>
#include <elf.h>

#define TEXT_OF(number) #number
#define VARIABLE(name, bytes) ".visible .global .align 256 .b8 " name "[" TEXT_OF(bytes) "]"
/* A linker may drop a variable that no kernel uses. */
#define STORE(name) "  st.global.u32 [" name "], 0;\n"

// clang-format off
#define MODULE_WITH(own_variable)                                                                  \
    ".version 6.0\n"                                                                               \
    ".target sm_50\n"                                                                              \
    ".address_size 64\n"                                                                           \
    VARIABLE(TABLE, TABLE_BYTES) ";\n"                                                             \
    VARIABLE(SPARE, SPARE_BYTES) ";\n"                                                             \
    VARIABLE(PRESET, PRESET_BYTES) " = {7, 7, 7, 7};\n"                                            \
    VARIABLE(own_variable, PRESET_BYTES) ";\n"                                                     \
    ".visible .entry keep_variables() {\n"                                                         \
    STORE(TABLE) STORE(SPARE) STORE(PRESET) STORE(own_variable)                                    \
    "  ret;\n"                                                                                     \
    "}\n"                                                                                          \
    ".visible .entry stamp(.param .u64 target, .param .u32 value) {\n"                             \
    "  .reg .u32 %lane, %byte;\n"                                                                  \
    "  .reg .u64 %base, %offset;\n"                                                                \
    "  ld.param.u64 %base, [target];\n"                                                            \
    "  ld.param.u32 %byte, [value];\n"                                                             \
    "  mov.u32 %lane, %tid.x;\n"                                                                   \
    "  cvt.u64.u32 %offset, %lane;\n"                                                              \
    "  add.u64 %base, %base, %offset;\n"                                                           \
    "  st.u8 [%base], %byte;\n"                                                                    \
    "  ret;\n"                                                                                     \
    "}\n"
// clang-format on

void add_text(test_plan *to) { to->plan.ptx = MODULE_WITH(ONLY_IN_TEXT); }

static void compile(vl_plan *into) {
    static char source[] = MODULE_WITH(ONLY_IN_BINARY);
    CUlinkState linker = NULL;
    void *cubin = NULL;
    MUST_WORK(cuLinkCreate(0, NULL, NULL, &linker));
    MUST_WORK(cuLinkAddData(linker, CU_JIT_INPUT_PTX, source, sizeof source, "", 0, NULL, NULL));
    MUST_WORK(cuLinkComplete(linker, &cubin, &into->binary_bytes));
    into->binary = memcpy(shared_with_children(into->binary_bytes), cubin, into->binary_bytes);
    MUST_WORK(cuLinkDestroy(linker));
}

typedef struct bare_cubin {
    Elf64_Ehdr header;
    char names[96];
    Elf64_Sym symbols[6];
    Elf64_Shdr sections[3];
} bare_cubin;

/* The simulator has no compiler, and reads only a cubin's symbols. */
static void imitate(vl_plan *into) {
    static const struct {
        const char *name;
        uint64_t bytes;
    } defined[] = {{"stamp", 128},
                   {TABLE, TABLE_BYTES},
                   {SPARE, SPARE_BYTES},
                   {PRESET, PRESET_BYTES},
                   {ONLY_IN_BINARY, PRESET_BYTES}};
    bare_cubin *made = shared_with_children(sizeof *made);
    char *name = stpcpy(made->names + 1, ".symtab") + 1;
    made->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = EM_CUDA,
        .e_ehsize = sizeof made->header,
        .e_shoff = offsetof(bare_cubin, sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = VL_COUNT(made->sections),
        .e_shstrndx = 1};
    made->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                     .sh_offset = offsetof(bare_cubin, names),
                                     .sh_size = sizeof made->names};
    made->sections[2] = (Elf64_Shdr){.sh_name = 1,
                                     .sh_type = SHT_SYMTAB,
                                     .sh_offset = offsetof(bare_cubin, symbols),
                                     .sh_size = sizeof made->symbols,
                                     .sh_link = 1,
                                     .sh_entsize = sizeof(Elf64_Sym)};
    for (size_t i = 0; i < VL_COUNT(defined); i++) {
        made->symbols[i + 1] =
            (Elf64_Sym){.st_name = (Elf64_Word)(name - made->names),
                        .st_info = ELF64_ST_INFO(STB_GLOBAL, i ? STT_OBJECT : STT_FUNC),
                        .st_size = defined[i].bytes};
        name = stpcpy(name, defined[i].name) + 1;
    }
    into->binary = made;
    into->binary_bytes = sizeof *made;
}

void add_binary(test_plan *to) { (is_simulated() ? imitate : compile)(&to->plan); }
