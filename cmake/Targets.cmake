add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${FLUSHPROOF_WERROR}>:-Werror>)
if(FLUSHPROOF_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

# Usage: flushproof_precompile(NAME HEADER...)
# A target whose precompiled headers others reuse. Parsing them once per file would take most of the
# build.
function(flushproof_precompile name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE flushproof::model)
  target_precompile_headers(${name} PRIVATE ${ARGN})
endfunction()

# Usage: flushproof_unit(TARGET FILE...)
# Adds files that are compiled together, so that they instantiate their templates once. Keep a unit
# small enough to rebuild in some 15 s. FLUSHPROOF_WHOLE_FOLDERS makes one of a folder's, so names
# in anonymous namespaces must differ within a folder.
function(flushproof_unit target first)
  string(MAKE_C_IDENTIFIER ${first} group)
  if(FLUSHPROOF_WHOLE_FOLDERS)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME group)
  endif()
  target_sources(${target} PRIVATE ${first} ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${first} ${ARGN} TARGET_DIRECTORY ${target}
    PROPERTIES UNITY_GROUP ${group})
endfunction()

function(flushproof_library name)
  add_library(flushproof_${name} STATIC)
  add_library(flushproof::${name} ALIAS flushproof_${name})
  target_include_directories(flushproof_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(flushproof_${name} PUBLIC flushproof::model)
  target_precompile_headers(flushproof_${name} REUSE_FROM flushproof_headers)
  # A project that includes this one builds only what it links.
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT FLUSHPROOF_INSTALL)
    set_target_properties(flushproof_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()
