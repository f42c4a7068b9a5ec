if(NOT QUERN_APPS AND NOT QUERN_TESTS)
  return()
endif()

add_library(quern_examples STATIC)
target_link_libraries(quern_examples PUBLIC Quern::core)
quern_add_kernels(quern_examples
  pool.c bitset.c scratch_atomics.c three_levels.c gather.c gather_data.c views.c)

quern_add_test(examples SOURCES tests/test_examples.c LIBRARIES quern_examples)
