cmake_minimum_required(VERSION 3.25)
project(pond VERSION 0.1.0 DESCRIPTION "A shared ripple pond server" LANGUAGES CXX)

option(POND_TESTS "Build the tests and benchmarks" OFF)
option(POND_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${POND_WERROR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# A fused multiply-add rounds differently, and replay requires bit-identical results on every machine.
add_compile_options(-ffp-contract=off -fno-math-errno)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC treats the sources that a unity file includes as headers.
  add_compile_options(-Wno-subobject-linkage)
endif()

add_subdirectory(server)
add_subdirectory(server/packaging)

if(POND_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
