target_sources(transom_engine PRIVATE
  interpreter.cpp types.cpp
  calls.cpp lexer.cpp literal.cpp number.cpp parser.cpp settings.cpp site.cpp vocabulary.cpp
  axes.cpp elementwise.cpp matmul.cpp pairing.cpp promotion.cpp tree.cpp typing.cpp
  placement.cpp plan.cpp plan_builder.cpp panels.cpp product.cpp)
