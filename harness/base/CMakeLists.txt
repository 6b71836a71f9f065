# Helpers that know nothing of a session. A target with VRAMLAB_PLAIN links with base_plain.
function(add_base name)
  add_library(${name} STATIC)
  add_sources(${name} *.c)
  target_link_libraries(${name} PUBLIC internal_headers)
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden)
endfunction()

add_base(base)
if(VRAMLAB_SANITIZE)
  add_base(base_plain)
  set_target_properties(base_plain PROPERTIES VRAMLAB_PLAIN ON)
else()
  add_library(base_plain ALIAS base)
endif()

if(VRAMLAB_SANITIZE MATCHES fuzzer)
  # Following each comparison in the search for a misspelt word would take most of the time.
  set_source_files_properties(text.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
endif()
