# Registers tests with CTest. The quern_add_ functions do nothing unless QUERN_TESTS is on.
include_guard(GLOBAL)

if(QUERN_TESTS)
  enable_testing()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
endif()

set(settings_file ${PROJECT_SOURCE_DIR}/runtime/testing/environment.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${settings_file})
file(STRINGS ${settings_file} QUERN_TEST_ENVIRONMENT REGEX "^[A-Z]")
list(APPEND QUERN_TEST_ENVIRONMENT
  QUERN_BIN_DIR=${PROJECT_BINARY_DIR}/bin QUERN_CASES_DIR=${QUERN_CASES_DIR})

function(quern_register_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set(own_folder ${PROJECT_BINARY_DIR}/tests/mpi/${name}) # Open MPI's jobs race in a shared one
  file(MAKE_DIRECTORY ${own_folder})
  set(environment ${QUERN_TEST_ENVIRONMENT} QUERN_MPIEXEC=${MPIEXEC_EXECUTABLE}
    OMPI_MCA_orte_tmpdir_base=${own_folder})
  if(QUERN_SANITIZE)
    # MPI libraries keep memory to the end; programs without MPI are checked for leaks.
    if("${MPIEXEC_EXECUTABLE}" IN_LIST ARGN OR "pytest" IN_LIST ARGN)
      list(APPEND environment ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1)
    else()
      list(APPEND environment ASAN_OPTIONS=allocator_may_return_null=1)
    endif()
  endif()
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
endfunction()

# quern_add_test(<name> SOURCES <file>... [KERNELS <file>...] [LIBRARIES <target>...] [RANKS <n>...])
#
# A cmocka program, test_<name>. With RANKS it runs under MPI on each count; see testing/ranks.h.
function(quern_add_test name)
  if(NOT QUERN_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;KERNELS;LIBRARIES;RANKS")
  add_executable(test_${name} ${test_SOURCES})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  quern_add_kernels(test_${name} ${test_KERNELS})
  target_link_libraries(test_${name} PRIVATE quern_testing ${test_LIBRARIES})
  if(NOT test_RANKS)
    quern_register_test(${name} test_${name})
    return()
  endif()
  target_link_libraries(test_${name} PRIVATE quern_testing_ranks)
  if(QUERN_SANITIZE AND 3 IN_LIST test_RANKS)
    set(test_RANKS 3) # first, middle and last ranks: every path, in a fraction of the time
  endif()
  foreach(ranks IN LISTS test_RANKS)
    quern_register_test(${name}.${ranks} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
      $<TARGET_FILE:test_${name}>)
  endforeach()
endfunction()

# quern_add_test_program(<name> SOURCES <file>... LIBRARIES <target>... [SPOILER] [WRAP <function>...])
#
# A program for Python tests to run. Calls of a WRAP function go to its __wrap_ form in the sources,
# which can spoil a result to show that a check finds it. SPOILER adds testing/spoiler.c.
function(quern_add_test_program name)
  if(NOT QUERN_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 program "SPOILER" "" "SOURCES;LIBRARIES;WRAP")
  if(program_SPOILER)
    list(APPEND program_SOURCES ${PROJECT_SOURCE_DIR}/runtime/testing/spoiler.c)
    list(APPEND program_WRAP posix_memalign qn_dispatch qn_host_threads
      qn_halo_forward_any qn_halo_forward_begin_any qn_halo_forward_end)
  endif()
  add_executable(${name} ${program_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${program_LIBRARIES})
  list(TRANSFORM program_WRAP PREPEND LINKER:--wrap=)
  target_link_options(${name} PRIVATE ${program_WRAP})
endfunction()

# quern_add_pytest(<name> <file or folder>...)
#
# Python tests of the built programs. The sanitizer build runs those marked `quick`.
function(quern_add_pytest name)
  if(NOT QUERN_TESTS)
    return()
  endif()
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
  if(QUERN_SANITIZE)
    list(APPEND paths -m quick)
  endif()
  quern_register_test(${name} ${QUERN_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${paths})
  set(nothing_selected 5)
  # These take longest, and a cost makes them start first.
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${nothing_selected} LABELS python COST 100)
endfunction()
