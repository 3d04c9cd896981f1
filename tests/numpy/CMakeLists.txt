add_library(transom_numpy_bridge MODULE bridge.cpp)
target_link_libraries(transom_numpy_bridge PRIVATE transom_tools)
# The engine's threads outlive any call, so its code must never be unmapped.
target_link_options(transom_numpy_bridge PRIVATE LINKER:--no-undefined LINKER:-z,nodelete)
