# Opens a subject's library, for `check` and `replay`.
add_library(subject_loading STATIC loading.c boundary.cpp)
target_link_libraries(subject_loading PUBLIC base)
set_target_properties(subject_loading PROPERTIES C_VISIBILITY_PRESET hidden)

if(NOT VRAMLAB_SANITIZE) # whose tests use none
  add_subdirectory(peers)
endif()
