# The adapter's suite runs these cases too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/suite\\.c$")
add_library(allocator_cases STATIC ${sources})
target_link_libraries(allocator_cases PUBLIC case_framework)
set_target_properties(allocator_cases PROPERTIES C_VISIBILITY_PRESET hidden)

add_suite(vramlab-case allocator_cases suite.c)
target_link_options(vramlab-case PRIVATE LINKER:--export-dynamic-symbol=getenv) # see options.c
