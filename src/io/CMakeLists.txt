target_sources(transom_tools PRIVATE
  format.cpp npy.cpp npy_dtype.cpp npy_header.cpp number_text.cpp python_literal.cpp separator.cpp table.cpp)
