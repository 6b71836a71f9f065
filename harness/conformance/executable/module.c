/* The code of the cases' plans, as PTX and as a cubin. */
#include "fixture.h"

#include <cuda.h>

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

void add_binary(test_plan *to) {
    vl_plan *into = &to->plan;
    static char source[] = MODULE_WITH(ONLY_IN_BINARY);
    CUlinkState linker = NULL;
    void *cubin = NULL;
    MUST_WORK(cuLinkCreate(0, NULL, NULL, &linker));
    MUST_WORK(cuLinkAddData(linker, CU_JIT_INPUT_PTX, source, sizeof source, "", 0, NULL, NULL));
    MUST_WORK(cuLinkComplete(linker, &cubin, &into->binary_bytes));
    into->binary = memcpy(shared_with_children(into->binary_bytes), cubin, into->binary_bytes);
    MUST_WORK(cuLinkDestroy(linker));
}
