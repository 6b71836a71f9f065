# These are built on the user's machine, against the user's PyTorch; see frameworks/torch_values.py.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/harness *.cpp *.h)
foreach(source ${sources} base/util.h interfaces/operators.h interfaces/values.h)
  get_filename_component(folder ${source} DIRECTORY)
  set(original ${PROJECT_SOURCE_DIR}/harness/${source})
  configure_file(${original} ${VRAMLAB_NATIVE_DIR}/sources/torch_values/${source} COPYONLY)
  install(FILES ${original} DESTINATION ${VRAMLAB_INSTALL_DIR}/sources/torch_values/${folder})
endforeach()
