# The driver. A build folder is laid out as an install is, so that either can be a --prefix.
set(shared ${PROJECT_BINARY_DIR}/share/quern)
file(MAKE_DIRECTORY ${shared}/python)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/inputs ${shared}/inputs SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/quern ${shared}/python/quern SYMBOLIC)
configure_file(quern.in ${PROJECT_BINARY_DIR}/bin/quern COPYONLY)

install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/quern TYPE BIN)
install(DIRECTORY quern DESTINATION share/quern/python
  PATTERN tests EXCLUDE PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/inputs/suites DESTINATION share/quern/inputs)
