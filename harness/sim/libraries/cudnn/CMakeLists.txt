add_library_stand_in(cudnn MAJORS 9 NOT_SUPPORTED 3000
  PARTS adv cnn engines_precompiled engines_runtime_compiled engines_tensor_ir ext graph heuristic ops)
