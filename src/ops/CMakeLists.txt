target_sources(transom_engine PRIVATE
  backends.cpp c_abi.cpp copy.cpp evaluate.cpp run_plan.cpp run_step.cpp run_tree.cpp sum.cpp temporaries.cpp
  validate.cpp)
set_source_files_properties(c_abi.cpp TARGET_DIRECTORY transom_engine
  PROPERTIES COMPILE_DEFINITIONS TRANSOM_VERSION_TEXT="${PROJECT_VERSION}")
