add_suite(vramlab-case-executable case_framework *.c)
