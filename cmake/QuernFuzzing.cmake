# libFuzzer targets for the parsers:
#
#   cmake --preset fuzz && cmake --build build/fuzz --target fuzzers
#   mkdir corpus && build/fuzz/tests/fuzz_deck -max_total_time=600 corpus runtime/deck/fuzz/seeds/deck
include_guard(GLOBAL)

option(QUERN_FUZZ "Link the fuzz targets to libFuzzer, which needs clang" OFF)
if(QUERN_FUZZ)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>)
  add_custom_target(fuzzers)
endif()

# quern_add_fuzzer(<name> SOURCES <file>... SEEDS <folder> [LIBRARIES <target>...])
#
# The program fuzz_<name>. In other builds it is a test that replays the seeds, so an input that
# once broke the parser belongs among them.
function(quern_add_fuzzer name)
  if(NOT QUERN_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 fuzz "" "SEEDS" "SOURCES;LIBRARIES")
  add_executable(fuzz_${name} ${fuzz_SOURCES})
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
  target_link_libraries(fuzz_${name} PRIVATE ${fuzz_LIBRARIES} Quern::app)
  if(QUERN_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${name})
    return()
  endif()
  target_sources(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/runtime/testing/fuzz_replay.c)
  file(GLOB seeds CONFIGURE_DEPENDS ${fuzz_SEEDS}/*)
  quern_register_test(fuzz.${name} fuzz_${name} ${seeds})
endfunction()
