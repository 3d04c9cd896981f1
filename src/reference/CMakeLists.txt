target_sources(transom_tools PRIVATE backend.cpp copy.cpp estimate.cpp fold.cpp slack.cpp verify.cpp)
target_sources(transom_tools PRIVATE freivalds.cpp product_bound.cpp thin_product.cpp)
