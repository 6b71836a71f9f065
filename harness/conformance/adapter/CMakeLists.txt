add_suite(vramlab-case-adapter allocator_cases *.c)
