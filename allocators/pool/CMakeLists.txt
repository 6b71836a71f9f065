# The pool, and the bindings through which frameworks use it.
add_library(pool OBJECT accounts.c devices.c driver.c graphs.c heaps.c memory.c policy.c pool.c
  reclaim.c spans.c streams.c support.c survey.c uses.c)
target_include_directories(pool PUBLIC ../include)
target_link_libraries(pool PUBLIC public_headers cuda_headers)
# The driver may call back, for a graph, after the last pool has gone.
target_link_options(pool INTERFACE LINKER:-z,nodelete)
set_target_properties(pool PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(vramlab_allocators PRIVATE pool)

add_own_subject(pool ../subjects/plain.c)
target_compile_definitions(subject_pool PRIVATE VL_SUBJECT_OPS=vl_pool_ops)

# It holds its own copy of the pool, and so needs no CUDA runtime beside the framework's.
set(bindings bindings/blocks.c bindings/counts.c bindings/settings.c bindings/views.c)
add_library(vramlab_bindings MODULE ${bindings})
target_link_libraries(vramlab_bindings PRIVATE pool)
target_link_options(vramlab_bindings PRIVATE LINKER:-Bsymbolic)
set_target_properties(vramlab_bindings PROPERTIES C_VISIBILITY_PRESET hidden)
vramlab_ship(vramlab_bindings lib)

# These are built on the user's machine, against the user's PyTorch; see frameworks/torch_pool.py.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} pytorch/*)
foreach(source ${sources} bindings/bindings.h)
  get_filename_component(folder ${source} DIRECTORY)
  configure_file(${source} ${VRAMLAB_NATIVE_DIR}/sources/torch_pool/${source} COPYONLY)
  install(FILES ${source} DESTINATION ${VRAMLAB_INSTALL_DIR}/sources/torch_pool/${folder})
endforeach()

if(NOT SKBUILD)
  add_executable(warm_pairs tests/warm_pairs.c) # for scripts/bench
  target_link_libraries(warm_pairs PRIVATE internal_headers cuda_driver m)
  set_target_properties(warm_pairs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
endif()

if(VRAMLAB_TESTS AND CMOCKA_LIBRARY)
  add_executable(test_pool tests/test_pool.c tests/model.c)
  target_link_libraries(test_pool PRIVATE pool internal_headers shim model vramlab ${CMOCKA_LIBRARY})
  set_target_properties(test_pool PROPERTIES INSTALL_RPATH ${VRAMLAB_NATIVE_DIR}/lib)
  # The run fails on any race. Under a limit, the free memory leaves out what contexts cost.
  cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_session_test pool.properties
    run --backend sim --devices 2 --limit 72G --fail-on leak -- $<TARGET_FILE:test_pool>)

  add_executable(test_pool_bindings tests/test_bindings.c ${bindings})
  target_link_libraries(test_pool_bindings PRIVATE pool internal_headers shim model ${CMOCKA_LIBRARY})
  set_target_properties(test_pool_bindings PROPERTIES INSTALL_RPATH ${VRAMLAB_NATIVE_DIR}/lib)
  cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_session_test pool.bindings
    run --backend sim --devices 2 -- $<TARGET_FILE:test_pool_bindings>)
endif()
