# Other people's allocators as subjects.
function(add_peer name libraries)
  add_library(peer_${name} MODULE ${ARGN})
  target_link_libraries(peer_${name} PRIVATE ${libraries})
  set_target_properties(peer_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
  vramlab_ship(peer_${name} subjects/other)
endfunction()

add_peer(cuda-async "public_headers;cuda_driver" cuda_async.c)
add_peer(cupy public_headers cupy.c)
add_peer(torch base pytorch.cpp)
if(EXISTS ${VRAMLAB_CUDA_INCLUDE}/cccl/cub/util_allocator.cuh)
  add_peer(cub "public_headers;cuda_runtime" cub.cpp)
  target_include_directories(peer_cub SYSTEM PRIVATE ${VRAMLAB_CUDA_INCLUDE}/cccl)
  file(STRINGS ${VRAMLAB_CUDA_INCLUDE}/cccl/cub/version.cuh cub_version REGEX "define CUB_VERSION ")
  file(CONFIGURE OUTPUT ${VRAMLAB_NATIVE_DIR}/sources/cub_version.txt CONTENT "${cub_version}\n")
  install(FILES ${VRAMLAB_NATIVE_DIR}/sources/cub_version.txt
          DESTINATION ${VRAMLAB_INSTALL_DIR}/sources)
endif()

# These are run or built where the package is installed.
foreach(source cupy_pool.py rmm.cpp thrust.cpp)
  configure_file(${source} ${VRAMLAB_NATIVE_DIR}/sources/${source} COPYONLY)
  install(FILES ${source} DESTINATION ${VRAMLAB_INSTALL_DIR}/sources)
endforeach()
