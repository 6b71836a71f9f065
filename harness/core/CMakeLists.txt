add_library(core OBJECT)
add_sources(core *.c)
target_link_libraries(core PUBLIC base)
set_target_properties(core PROPERTIES C_VISIBILITY_PRESET hidden)
optimise_with_core(core)

# The copy of the core through which Python sets up a session.
add_library(vramlab_session MODULE)
if(VRAMLAB_SANITIZE) # which Python could not load
  add_sources(vramlab_session *.c)
  target_link_libraries(vramlab_session PRIVATE base_plain)
  set_target_properties(vramlab_session PROPERTIES C_VISIBILITY_PRESET hidden VRAMLAB_PLAIN ON)
else()
  target_link_libraries(vramlab_session PRIVATE core)
endif()
optimise_with_core(vramlab_session)
vramlab_ship(vramlab_session lib)
