add_library(vramlab_allocators SHARED checked.c common.c direct.c)
target_include_directories(vramlab_allocators PUBLIC include)
target_link_libraries(vramlab_allocators PUBLIC public_headers PRIVATE cuda_runtime)
set_target_properties(vramlab_allocators PROPERTIES C_VISIBILITY_PRESET hidden)
vramlab_ship(vramlab_allocators lib)

foreach(name checked direct)
  add_library(subject_${name} MODULE subject.c)
  target_compile_definitions(subject_${name} PRIVATE VL_SUBJECT_OPS=vl_${name}_ops)
  target_link_libraries(subject_${name} PRIVATE vramlab_allocators)
  set_target_properties(subject_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
    INSTALL_RPATH "$ORIGIN/../../lib")
  vramlab_ship(subject_${name} subjects/own)
endforeach()
