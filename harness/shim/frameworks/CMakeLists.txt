# Loaded into PyTorch's process, where the shim is already. It is C++ for PyTorch's exceptions.
add_library(vramlab_torch_hooks MODULE pytorch/hooks.cpp pytorch/pinned_cache.cpp pytorch/roles.cpp)
target_link_libraries(vramlab_torch_hooks PRIVATE base_plain)
set_target_properties(vramlab_torch_hooks PROPERTIES
  C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VRAMLAB_PLAIN ON)
vramlab_ship(vramlab_torch_hooks lib)
