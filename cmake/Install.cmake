# What `cmake --install` copies. No installed file names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/flushproof)
# The engines' headers are included as "props/check.hpp". That is too common a name for the top of
# a shared include folder.
set(engine_headers ${CMAKE_INSTALL_INCLUDEDIR}/flushproof/engines)

set_target_properties(flushproof_model PROPERTIES EXPORT_NAME model)
install(TARGETS flushproof_model EXPORT flushproof INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY model/include/ TYPE INCLUDE FILES_MATCHING PATTERN *.hpp)

set_target_properties(flushproof_props PROPERTIES EXPORT_NAME props)
install(TARGETS flushproof_props EXPORT flushproof INCLUDES DESTINATION ${engine_headers})
install(DIRECTORY ir props run search DESTINATION ${engine_headers} FILES_MATCHING PATTERN *.hpp)
install(FILES runtime/flushproof/primitives.def DESTINATION ${engine_headers}/runtime/flushproof)

if(FLUSHPROOF_FRONT)
  # LLVM is often outside the loader's path.
  set_target_properties(flushproof PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS flushproof EXPORT flushproof)
  install(DIRECTORY protocols runtime DESTINATION ${CMAKE_INSTALL_DATADIR}/flushproof
    PATTERN .* EXCLUDE)
  install(FILES ${PROJECT_BINARY_DIR}/flushproof.manual DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
    RENAME flushproof.1)
  install(FILES ${PROJECT_BINARY_DIR}/flushproof.completion
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME flushproof)
endif()
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN .* EXCLUDE)

install(EXPORT flushproof NAMESPACE flushproof:: FILE flushproofTargets.cmake
  DESTINATION ${package_folder})
write_basic_package_version_file(flushproofConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/flushproofConfig.cmake ${PROJECT_BINARY_DIR}/flushproofConfigVersion.cmake
  DESTINATION ${package_folder})
