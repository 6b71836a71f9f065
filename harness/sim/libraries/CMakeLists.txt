# Stand-ins for NVIDIA's libraries, one to a folder. Each needs rows in interfaces/stand_ins.def.
set(generator ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/generate_entries.py)
set(generator_files generate_entries.py list_names.py size_queries.py size_queries.txt)
list(TRANSFORM generator_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)

add_library(library_common STATIC)
add_sources(library_common common/*.c)
target_link_libraries(library_common PUBLIC base cuda_headers shim model m)
# NVIDIA fixes the parameters. Complex products need not look for infinities.
target_compile_options(library_common PUBLIC -Wno-unused-parameter -Wno-missing-field-initializers
  $<$<C_COMPILER_ID:GNU>:-fcx-fortran-rules>)
set_target_properties(library_common PROPERTIES C_VISIBILITY_PRESET hidden)

# Links `file`, which exports the folder's names.txt. Further arguments go to vramlab_stand_in().
function(ship_library_stand_in target file)
  file(STRINGS names.txt names REGEX "^[^#]")
  string(REPLACE " " ";" names "${names}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS names.txt)
  vramlab_stand_in(${target} sim ${file} "${names};vl_library_request" ${ARGN})
endfunction()

# The sources are linked once for each major version, as libNAME.so.MAJOR. Every name of names.txt
# that they leave out is a stub, which reports itself and returns NOT_SUPPORTED. They are compiled
# once, in the target NAME_objects; SOURCES adds globs to the folder's own *.c.
#   UNVERSIONED  its symbols have no version; otherwise that is the file's name
#   PARTS        libNAME_PART.so.MAJOR forwards every call to the library
function(add_library_stand_in name)
  cmake_parse_arguments(PARSE_ARGV 1 arg UNVERSIONED NOT_SUPPORTED "MAJORS;PARTS;SOURCES")
  set(names ${CMAKE_CURRENT_SOURCE_DIR}/names.txt)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated})
  file(GLOB sources CONFIGURE_DEPENDS *.c ${arg_SOURCES})
  add_custom_command(OUTPUT ${generated}/entries.c
    COMMAND ${generator} entries ${generated}/entries.c ${names} ${arg_NOT_SUPPORTED} ${sources}
    DEPENDS ${generator_files} ${names} ${sources} VERBATIM)
  # Its functions only pass their arguments on, and there are up to a thousand of them.
  set_source_files_properties(${generated}/entries.c PROPERTIES
    COMPILE_OPTIONS "-O0;-g0;-fno-sanitize=all")
  add_library(${name}_objects OBJECT ${sources} ${generated}/entries.c)
  target_link_libraries(${name}_objects PUBLIC library_common)

  foreach(major ${arg_MAJORS})
    set(file lib${name}.so.${major})
    set(version SYMBOL_VERSION ${file})
    if(arg_UNVERSIONED)
      set(version)
    endif()
    file(CONFIGURE OUTPUT ${generated}/major_${major}.c CONTENT
      "const char vl_library_file[] = \"${file}\";\nconst int vl_library_major = ${major};\n")
    add_library(${name}_${major} SHARED ${generated}/major_${major}.c)
    target_link_libraries(${name}_${major} PRIVATE ${name}_objects)
    ship_library_stand_in(${name}_${major} ${file} ${version})
    if(arg_PARTS)
      add_forwarding_parts(${name} ${major} ${arg_PARTS})
    endif()
  endforeach()
endfunction()

function(add_forwarding_parts name major)
  set(source ${generated}/forwarders_${major}.c)
  add_custom_command(OUTPUT ${source}
    COMMAND ${generator} forwarders ${source} ${names} lib${name}.so.${major}
    DEPENDS ${generator_files} ${names} VERBATIM)
  add_library(${name}_${major}_forwarders OBJECT ${source})
  foreach(part ${ARGN})
    set(file lib${name}_${part}.so.${major})
    add_library(${name}_${part}_${major} SHARED $<TARGET_OBJECTS:${name}_${major}_forwarders>)
    target_link_libraries(${name}_${part}_${major} PRIVATE ${name}_${major})
    ship_library_stand_in(${name}_${part}_${major} ${file} SYMBOL_VERSION ${file})
  endforeach()
endfunction()

foreach(folder cublas cublaslt cudnn cufft curand cusolver cusparse nccl)
  add_subdirectory(${folder})
endforeach()
