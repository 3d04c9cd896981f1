target_sources(transom_tools PRIVATE byte_size.cpp format.cpp gzip.cpp number_text.cpp text_window.cpp)
target_sources(transom_tools PRIVATE npy.cpp npy_dtype.cpp npy_header.cpp python_literal.cpp)
target_sources(transom_tools PRIVATE cell_kinds.cpp decimal.cpp notation.cpp number_reader.cpp stream_layout.cpp)
target_sources(transom_tools PRIVATE market_banner.cpp market_expansion.cpp matrix_market.cpp)
target_sources(transom_tools PRIVATE table/cells.cpp table/dialect.cpp table/reading.cpp table/rows.cpp table/survey.cpp)
target_sources(transom_tools PRIVATE table/labels.cpp table/margins.cpp table/numeric_table.cpp)
target_sources(transom_tools PRIVATE
  table/array_builder.cpp table/decimal_mark.cpp table/described_stream.cpp table/number_stream.cpp)
target_link_libraries(transom_tools PRIVATE FastFloat::fast_float)

if(TRANSOM_BUILD_COMMAND)
  add_library(transom_containers STATIC containers/npz.cpp containers/safetensors.cpp)
  target_link_libraries(transom_containers PUBLIC transom_tools PRIVATE libzip::zip ZLIB::ZLIB nlohmann_json::nlohmann_json)
endif()
