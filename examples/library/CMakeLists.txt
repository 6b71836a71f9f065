cmake_minimum_required(VERSION 3.22)
project(use_pool C)

find_package(vramlab 0.1 REQUIRED)
enable_testing()

add_executable(use_pool use_pool.c)
target_link_libraries(use_pool PRIVATE vramlab::allocators vramlab::vramlab)
vramlab_add_test(NAME use_pool LIMIT 64M OPTIONS --fail-on leak COMMAND use_pool)
