add_suite(vramlab-case-profiler case_framework *.c)
target_link_libraries(vramlab-case-profiler PRIVATE simulated_cupti cupti_headers)
set_target_properties(vramlab-case-profiler PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
