foreach(name placement ownership)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE internal_headers vramlab_allocators cuda_runtime vramlab ${CMOCKA_LIBRARY})
  set_target_properties(test_${name} PROPERTIES INSTALL_RPATH ${VRAMLAB_NATIVE_DIR}/lib)
endforeach()

# The card is as large as the model's range of addresses.
add_session_test(allocators.placement run --backend sim --limit 64M --fail-on leak -- $<TARGET_FILE:test_placement>)
if(VRAMLAB_SANITIZE STREQUAL thread) # it has one thread
  set_tests_properties(allocators.placement PROPERTIES DISABLED ON)
endif()
add_session_test(allocators.ownership run --backend sim --devices 2 --limit 96M --fail-on leak -- $<TARGET_FILE:test_ownership>)
