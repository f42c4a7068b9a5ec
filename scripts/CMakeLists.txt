# The driver. A build folder is laid out as an install is, so that either can be a --prefix.
set(shared ${PROJECT_BINARY_DIR}/share/quern)
file(MAKE_DIRECTORY ${shared}/python)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/inputs ${shared}/inputs SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/quern ${shared}/python/quern SYMBOLIC)

# The build folder's driver may need the checkout's .venv; the installed one must do without it.
set(interpreter python3)
configure_file(quern.in quern.installed @ONLY)
if(QUERN_PYTHON)
  set(interpreter "-S '${QUERN_PYTHON}'")
endif()
configure_file(quern.in ${PROJECT_BINARY_DIR}/bin/quern @ONLY)

if(QUERN_TESTS)
  add_library(hindrance MODULE trials/hindrance.c)
  set_target_properties(hindrance PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(hindrance PRIVATE MPI::MPI_C)
endif()
quern_add_pytest(driver quern/tests)
add_subdirectory(simulated)

# The gate: `ctest -L perf`. The first run stores the baseline, and later ones are compared with it.
set(QUERN_PERF_BASELINE "" CACHE PATH "A results folder for `ctest -L perf` to compare with")
set(QUERN_PERF_SUITE smoke CACHE STRING "The suite that `ctest -L perf` runs")
if(QUERN_TESTS AND QUERN_PERF_BASELINE)
  add_test(NAME perf COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gate ${QUERN_PERF_BASELINE}
    ${PROJECT_BINARY_DIR}/perf --suite ${QUERN_PERF_SUITE})
  set_tests_properties(perf PROPERTIES LABELS perf RUN_SERIAL ON SKIP_RETURN_CODE 125
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
endif()

install(DIRECTORY examples DESTINATION share/quern)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/quern.installed TYPE BIN RENAME quern)
install(DIRECTORY quern DESTINATION share/quern/python
  PATTERN tests EXCLUDE PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/inputs/suites DESTINATION share/quern/inputs)
