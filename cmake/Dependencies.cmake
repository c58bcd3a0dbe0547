# A project that includes this one may bring its own.
if(NOT TARGET Boost::headers)
  find_package(Boost 1.74 REQUIRED CONFIG)
endif()
if(NOT TARGET rapidcheck)
  find_package(rapidcheck REQUIRED)
endif()
find_package(Threads REQUIRED)
if(NOT FLUSHPROOF_FRONT)
  return()
endif()

enable_language(C) # for LLVM's package
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Z3 REQUIRED IMPORTED_TARGET z3)

set(mpi_library "")
if(FLUSHPROOF_MPI)
  pkg_check_modules(OPENMPI QUIET ompi-c)
endif()
if(FLUSHPROOF_MPI AND OPENMPI_FOUND)
  # The name that users have without the headers' package: libmpi.so.40 for libmpi.so.40.30.4.
  list(FILTER OPENMPI_LINK_LIBRARIES INCLUDE REGEX "/libmpi\\.so$")
  if(OPENMPI_LINK_LIBRARIES)
    file(REAL_PATH ${OPENMPI_LINK_LIBRARIES} mpi_library)
    string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" mpi_library ${mpi_library})
  endif()
endif()
if(NOT mpi_library)
  message(STATUS "Building without Open MPI: batch will refuse to run under mpirun")
endif()

# LLVM's package accepts only its own exact version, and Debian installs several side by side.
foreach(version RANGE 19 24)
  find_package(LLVM ${version}.1 CONFIG QUIET HINTS /usr/lib/llvm-${version})
  if(LLVM_FOUND)
    break()
  endif()
endforeach()
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "LLVM 19 or later is needed. scripts/setup lists the packages. "
    "-DFLUSHPROOF_FRONT=OFF builds the libraries without it.")
endif()

# The compiler must write bitcode that this LLVM reads, so both come from one installation.
find_program(FLUSHPROOF_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
execute_process(COMMAND ${FLUSHPROOF_CLANG} -print-resource-dir
  OUTPUT_VARIABLE FLUSHPROOF_CLANG_RESOURCES OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
