cmake_minimum_required(VERSION 3.25)
project(flushproof VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Checker for TLB and instruction-cache shootdown protocols")

option(FLUSHPROOF_FRONT "Build the flushproof program, which needs LLVM and Z3"
  ${PROJECT_IS_TOP_LEVEL})
option(FLUSHPROOF_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})
option(FLUSHPROOF_WERROR "Treat warnings as errors" OFF)
option(FLUSHPROOF_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

# These are shared with a project that includes this one, and so are that project's to set.
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Targets.cmake)
if(FLUSHPROOF_FRONT OR FLUSHPROOF_INSTALL)
  include(GNUInstallDirs)
endif()

add_subdirectory(model)
add_subdirectory(props)
if(FLUSHPROOF_FRONT)
  add_subdirectory(solver)
  add_subdirectory(front)
  add_subdirectory(report)
  add_subdirectory(cli)
endif()

if(FLUSHPROOF_INSTALL)
  include(cmake/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Package.cmake)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
