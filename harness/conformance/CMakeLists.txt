# A program that runs one case of a kind, from the C files of the kind's folder.
function(add_suite program library)
  add_executable(${program} ../framework/runner.c)
  add_sources(${program} ${ARGN})
  target_link_libraries(${program} PRIVATE ${library})
  vramlab_ship(${program} bin)
endfunction()

foreach(folder framework allocator adapter dispatcher executable profiler)
  add_subdirectory(${folder})
endforeach()
