file(GLOB sources CONFIGURE_DEPENDS *.c cupti/*.c)
list(FILTER sources EXCLUDE REGEX "/subject\\.c$")
add_library(profiler OBJECT ${sources})
target_include_directories(profiler PUBLIC include)
target_link_libraries(profiler PUBLIC public_headers PRIVATE cupti_headers)
set_target_properties(profiler PROPERTIES C_VISIBILITY_PRESET hidden)
# Left to itself, GCC clears each event with `rep stos`, which is slow to start.
target_compile_options(profiler PRIVATE -fno-semantic-interposition
  "$<$<C_COMPILER_ID:GNU>:-mtune=skylake;-mtls-dialect=gnu2>")

add_library(vramlab_profiler SHARED)
target_link_libraries(vramlab_profiler PUBLIC profiler)
vramlab_ship(vramlab_profiler lib)

add_library(subject_profiler MODULE subject.c)
target_link_libraries(subject_profiler PRIVATE profiler)
set_target_properties(subject_profiler PROPERTIES PREFIX "" OUTPUT_NAME profiler C_VISIBILITY_PRESET hidden)
vramlab_ship(subject_profiler subjects/profiler)

# Never unloaded: CUPTI and NVTX keep pointers to their functions.
foreach(target vramlab_profiler subject_profiler)
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic)
endforeach()
