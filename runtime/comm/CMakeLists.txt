file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
file(GLOB kernels CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_kernels.c)
list(REMOVE_ITEM sources ${kernels})
target_sources(quern_comm PRIVATE ${sources})
quern_add_kernels(quern_comm ${kernels})

file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tests/test_*.c)
foreach(test IN LISTS tests)
  string(REGEX REPLACE "tests/test_(.*)\\.c" "\\1" name ${test})
  quern_add_test(${name} SOURCES ${test} LIBRARIES MPI::MPI_C RANKS 1 2 3 5)
endforeach()

if(QUERN_APPS)
  quern_add_test_program(failing_ranks SOURCES tests/failing_ranks.c
    LIBRARIES Quern::comm quern_testing MPI::MPI_C WRAP MPI_Isend)
  quern_add_pytest(failing_ranks tests/test_failing_ranks.py)
endif()
