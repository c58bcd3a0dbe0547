cmake_minimum_required(VERSION 3.25)
project(flushproof VERSION 0.1.0 LANGUAGES C CXX)

option(FLUSHPROOF_WERROR "Treat warnings as errors" OFF)
option(FLUSHPROOF_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(BUILD_TESTING "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(model)
add_subdirectory(props)
add_subdirectory(solver)
add_subdirectory(front)
add_subdirectory(report)
add_subdirectory(cli)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
