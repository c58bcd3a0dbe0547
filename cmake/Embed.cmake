# Usage: flushproof_embed(TARGET FILE...)
# Lets the target's sources say #include "FILE.inc" for the file's text, as a string literal. It is
# written when CMake configures, so that clang-tidy has it without a build.
function(flushproof_embed target)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    file(CONFIGURE OUTPUT ${folder}/${file}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  endforeach()
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
