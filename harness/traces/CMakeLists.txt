# What Python's trace readers write events through.
add_library(vramlab_traces MODULE)
add_sources(vramlab_traces *.c)
target_link_libraries(vramlab_traces PRIVATE internal_headers cuda_headers)
set_target_properties(vramlab_traces PROPERTIES C_VISIBILITY_PRESET hidden VRAMLAB_PLAIN ON)
vramlab_ship(vramlab_traces lib)
