add_library(vramlab SHARED control.c testing.c)
target_link_libraries(vramlab PUBLIC public_headers PRIVATE internal_headers)
set_target_properties(vramlab PROPERTIES C_VISIBILITY_PRESET hidden)
vramlab_ship(vramlab lib)
