# What is installed beside the targets that vramlab_ship() names. A wheel holds the Python package,
# with everything native inside it. `cmake --install` puts that same package under lib/, and adds
# the command, headers, libraries and pkg-config files in their usual places.

set(templates ${PROJECT_SOURCE_DIR}/harness/cmake)

# Offers a library to users: NAME.pc, and vramlab::NAME by way of vramlabConfig.cmake.
function(vramlab_publish target description)
  string(REPLACE _ - package ${target})
  set(to_prefix ..)
  configure_file(${templates}/vramlab.pc.in ${VRAMLAB_NATIVE_DIR}/pkgconfig/${package}.pc @ONLY)
  if(NOT SKBUILD)
    set(to_prefix ../..)
    configure_file(${templates}/vramlab.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/${package}.pc @ONLY)
    file(CREATE_LINK ../${VRAMLAB_INSTALL_DIR}/lib/lib${target}.so
      ${PROJECT_BINARY_DIR}/lib/lib${target}.so SYMBOLIC)
  endif()
endfunction()

vramlab_publish(vramlab "Faults, limits and the ledger, for tests that run under vramlab")
vramlab_publish(vramlab_allocators "GPU memory allocators and a tensor dispatcher")
vramlab_publish(vramlab_executable "Runs a plan of CUDA kernels")
if(TARGET vramlab_profiler)
  vramlab_publish(vramlab_profiler "Records kernels, copies and memory")
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${VRAMLAB_NATIVE_DIR}/cmake/vramlabConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
foreach(file vramlabConfig.cmake launch-test.sh)
  configure_file(${templates}/${file} ${VRAMLAB_NATIVE_DIR}/cmake/${file} COPYONLY)
endforeach()
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*/include/vramlab/*.h)
foreach(header ${headers})
  get_filename_component(name ${header} NAME)
  configure_file(${header} ${VRAMLAB_NATIVE_DIR}/include/vramlab/${name} COPYONLY)
endforeach()

install(DIRECTORY ${VRAMLAB_NATIVE_DIR}/cmake ${VRAMLAB_NATIVE_DIR}/pkgconfig
  DESTINATION ${VRAMLAB_INSTALL_DIR})
install(FILES ${headers} DESTINATION ${VRAMLAB_INSTALL_DIR}/include/vramlab)

# CMake finds this copy with only bin/ on the PATH.
set(shared share)
if(SKBUILD)
  set(shared ${SKBUILD_DATA_DIR}/share)
endif()
install(DIRECTORY ${VRAMLAB_NATIVE_DIR}/cmake/ DESTINATION ${shared}/cmake/vramlab
  FILES_MATCHING PATTERN *.cmake)

if(NOT SKBUILD)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/harness/python/vramlab DESTINATION lib/vramlab/python
    PATTERN __pycache__ EXCLUDE)
  install(PROGRAMS ${templates}/launcher.py DESTINATION bin RENAME vramlab)
  install(FILES ${headers} DESTINATION include/vramlab)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/lib DESTINATION .)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/vramlab)
endif()
