# Preloaded only into a program that trials are copied from. It exports the C library's functions
# that it watches, and nothing else.
add_library(copier MODULE)
add_sources(copier *.c)
target_link_libraries(copier PRIVATE internal_headers shim model)
set_target_properties(copier PROPERTIES C_VISIBILITY_PRESET hidden VRAMLAB_PLAIN ON PREFIX "lib"
  OUTPUT_NAME vramlab_copier)
# The program's other threads stand still while it runs, so it must not need the loader's lock.
target_link_options(copier PRIVATE LINKER:-z,now LINKER:-z,nodelete)
vramlab_ship(copier lib)

# Loaded by vramlab itself.
add_library(vramlab_loop MODULE loop/loop.c)
target_link_libraries(vramlab_loop PRIVATE internal_headers)
set_target_properties(vramlab_loop PROPERTIES C_VISIBILITY_PRESET hidden VRAMLAB_PLAIN ON)
vramlab_ship(vramlab_loop lib)
