transom_add_test(exchange exchange_test.cpp store_choice_test.cpp ways_test.cpp)
