# What Python's trace readers write events through.
add_library(vramlab_traces MODULE builder.c capture_history.c columns.c from_capture.c history.c
  key_map.c pickle_check.c)
target_link_libraries(vramlab_traces PRIVATE internal_headers cuda_headers)
set_target_properties(vramlab_traces PROPERTIES C_VISIBILITY_PRESET hidden VRAMLAB_PLAIN ON)
vramlab_ship(vramlab_traces lib)

add_executable(vramlab-replay runner.c soundness.c ../conformance/boundary.cpp ../conformance/loading.c
  ../core/elf_file.c ../core/size.c ../core/text.c)
target_link_libraries(vramlab-replay PRIVATE internal_headers cuda_headers shim model)
vramlab_ship(vramlab-replay bin)
