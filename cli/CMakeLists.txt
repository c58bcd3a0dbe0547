flushproof_library(cli)
flushproof_unit(flushproof_cli
  batch/batch.cpp batch/children.cpp batch/journal.cpp batch/list.cpp batch/ranks.cpp)
flushproof_unit(flushproof_cli commands.cpp parse.cpp piped.cpp terminal.cpp)
flushproof_unit(flushproof_cli main_job.cpp manual.cpp)
target_link_libraries(flushproof_cli
  PUBLIC flushproof::analysis flushproof::report
  PRIVATE flushproof::front flushproof::support fmt::fmt)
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
target_precompile_headers(flushproof REUSE_FROM flushproof_headers)
set_target_properties(flushproof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The program prints its own man page and completion.
foreach(command manual completion)
  add_custom_command(TARGET flushproof POST_BUILD
    COMMAND flushproof ${command} >${PROJECT_BINARY_DIR}/flushproof.${command}
    BYPRODUCTS ${PROJECT_BINARY_DIR}/flushproof.${command})
endforeach()
