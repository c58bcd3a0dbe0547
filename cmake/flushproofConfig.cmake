# Read by find_package(flushproof).
include(CMakeFindDependencyMacro)
if(NOT TARGET Boost::headers)
  find_dependency(Boost 1.74 CONFIG)
endif()
if(NOT TARGET rapidcheck)
  find_dependency(rapidcheck)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/flushproofTargets.cmake")
