function(add_profiler_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE internal_headers cupti_headers ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs
    INSTALL_RPATH "$ORIGIN/../native/lib")
endfunction()

if(NOT SKBUILD AND NOT VRAMLAB_SANITIZE) # scripts/bench uses these too
  add_profiler_program(launch_loop programs/launch_loop.c cuda_driver)
  add_profiler_program(flood programs/flood.c vramlab_profiler simulated_cupti)
  add_library(bare_cupti MODULE programs/bare_cupti.c)
  target_link_libraries(bare_cupti PRIVATE cupti_headers)
  set_target_properties(bare_cupti PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
endif()
if(NOT VRAMLAB_TESTS)
  return()
endif()
add_profiler_program(known_work programs/known_work.c cuda_runtime cuda_driver)

if(CMOCKA_LIBRARY)
  add_profiler_program(test_profiler test_profiler.c profiler simulated_cupti ${CMOCKA_LIBRARY})
  add_test(NAME profiler.library COMMAND test_profiler)
  if(VRAMLAB_SANITIZE) # the Python tests run these on the plain build
    set(launch ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/launch.py)
    add_test(NAME profiler.suite COMMAND ${launch} check profiler --backend sim --timeout 200)
    add_test(NAME profiler.agent COMMAND ${CMAKE_COMMAND} -E env
      PYTHONPATH=${PROJECT_SOURCE_DIR}/harness/python ${Python_EXECUTABLE}
      ${CMAKE_CURRENT_SOURCE_DIR}/run_agent.py $<TARGET_FILE:known_work> 20)
  endif()
  get_directory_property(tests TESTS)
  set_tests_properties(${tests} PROPERTIES TIMEOUT 300
    ENVIRONMENT "VRAMLAB_NATIVE=${VRAMLAB_NATIVE_DIR};TSAN_OPTIONS=halt_on_error=1")
endif()
