flushproof_library(cli -O0
  batch/batch.cpp
  batch/children.cpp
  batch/list.cpp
  batch/ranks.cpp
  commands.cpp
  explain.cpp
  job.cpp
  litmus.cpp
  main_job.cpp
  mutate.cpp
  options.cpp
  output.cpp
  parse.cpp
  piped.cpp
  review.cpp
  review_code.cpp
  review_hunks.cpp
  review_version.cpp
  survey.cpp
  terminal.cpp)
target_link_libraries(flushproof_cli
  PUBLIC flushproof::props flushproof::solver flushproof::report
  PRIVATE flushproof::front CLI11::CLI11 fmt::fmt)
target_compile_definitions(flushproof_cli PRIVATE FLUSHPROOF_VERSION="${PROJECT_VERSION}")
if(mpi_library)
  # It is loaded at run time, and only under mpirun.
  target_compile_definitions(flushproof_cli PRIVATE
    FLUSHPROOF_MPI_LIBRARY="${mpi_library}" OMPI_SKIP_MPICXX)
  target_include_directories(flushproof_cli SYSTEM PRIVATE ${OPENMPI_INCLUDE_DIRS})
  target_link_libraries(flushproof_cli PRIVATE ${CMAKE_DL_LIBS})
endif()

add_executable(flushproof main.cpp)
add_executable(flushproof::flushproof ALIAS flushproof)
target_link_libraries(flushproof PRIVATE flushproof::cli)
set_target_properties(flushproof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
