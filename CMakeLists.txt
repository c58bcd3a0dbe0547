cmake_minimum_required(VERSION 3.25)
# One level for all of the program, as the linker keeps any one copy of an inline function. -O3 only
# takes longer to build.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of the Release build type")
endif()
project(flushproof VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Checker for TLB and instruction-cache shootdown protocols")

option(FLUSHPROOF_FRONT "Build the flushproof program, which needs LLVM and Z3"
  ${PROJECT_IS_TOP_LEVEL})
option(FLUSHPROOF_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})
option(FLUSHPROOF_MPI "Let batch run under mpirun, if Open MPI is found" ON)
option(FLUSHPROOF_WERROR "Treat warnings as errors" OFF)
option(FLUSHPROOF_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(FLUSHPROOF_WHOLE_FOLDERS "Compile a folder at a time: quicker, but not to rebuild" OFF)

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
flushproof_precompile(flushproof_headers <algorithm> <chrono> <filesystem> <fstream> <functional>
  <map> <mutex> <set> <unordered_map> <flushproof/op.hpp>)
foreach(folder props run search)
  add_subdirectory(${folder})
endforeach()
if(FLUSHPROOF_FRONT)
  foreach(folder support request solver front analysis report cli)
    add_subdirectory(${folder})
  endforeach()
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
