add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${FLUSHPROOF_WERROR}>:-Werror>)
if(FLUSHPROOF_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

# Each folder is one library. Its files are compiled together, as parsing Hana's and LLVM's headers
# once per file would take most of the build.
function(flushproof_library name optimisation)
  # Instrumented code takes minutes to optimise fully.
  if(FLUSHPROOF_SANITIZE AND NOT optimisation STREQUAL "-O0")
    set(optimisation -Og)
  endif()
  add_library(flushproof_${name} STATIC ${ARGN})
  add_library(flushproof::${name} ALIAS flushproof_${name})
  target_include_directories(flushproof_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(flushproof_${name} PUBLIC flushproof::model)
  target_compile_options(flushproof_${name} PRIVATE $<$<CONFIG:Release>:${optimisation}>)
  set_target_properties(flushproof_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  # A project that includes this one builds only what it links.
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT FLUSHPROOF_INSTALL)
    set_target_properties(flushproof_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()
