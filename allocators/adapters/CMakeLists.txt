# It has the allocators in it, so that it is one file to put where a framework looks for adapters.
add_library(facade_adapter MODULE facade_adapter.c live_blocks.c pinned.c
  $<TARGET_OBJECTS:vramlab_allocators>)
target_include_directories(facade_adapter PRIVATE .. ../include)
target_link_libraries(facade_adapter PRIVATE public_headers cuda_runtime)
set_target_properties(facade_adapter PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
target_link_options(facade_adapter PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
vramlab_ship(facade_adapter subjects/adapter)

configure_file(pytorch_adapter.cpp ${VRAMLAB_NATIVE_DIR}/sources/pytorch_adapter.cpp COPYONLY)
install(FILES pytorch_adapter.cpp DESTINATION ${VRAMLAB_INSTALL_DIR}/sources)
