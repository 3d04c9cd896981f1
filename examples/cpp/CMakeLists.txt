# cmake -S examples/cpp -B example -DCMAKE_PREFIX_PATH=PREFIX && cmake --build example && example/planes
cmake_minimum_required(VERSION 3.22)
project(planes LANGUAGES CXX)

find_package(transom 0.1 REQUIRED)

add_executable(planes planes.cpp)
target_link_libraries(planes PRIVATE transom::transom)
