# Gives transom::transom. Its dependencies are all private, so there is nothing else to find.
include("${CMAKE_CURRENT_LIST_DIR}/transom-targets.cmake")
