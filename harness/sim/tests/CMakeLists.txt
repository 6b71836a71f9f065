# These run inside a session, so that a sanitizer build covers the shim and the simulator too.
function(add_session_test name)
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/launch.py ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300
    ENVIRONMENT "VRAMLAB_NATIVE=${VRAMLAB_NATIVE_DIR};TSAN_OPTIONS=halt_on_error=1")
endfunction()

add_executable(test_model test_model.c)
target_link_libraries(test_model PRIVATE internal_headers cuda_runtime cuda_driver vramlab ${CMOCKA_LIBRARY})
set_target_properties(test_model PROPERTIES INSTALL_RPATH ${VRAMLAB_NATIVE_DIR}/lib)

add_session_test(sim.test_model run --backend sim --devices 2 --fail-on leak -- $<TARGET_FILE:test_model>)
add_session_test(sim.holds run --backend sim -- $<TARGET_FILE:holds>)
add_session_test(conformance.own_allocators check --backend sim --timeout 200)
