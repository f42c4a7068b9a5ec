include_guard(GLOBAL)

if(QUERN_APPS)
  add_custom_target(programs) # without the tests
endif()

# quern_add_program(<name> <source>...)
#
# An installed program on Quern::app, with its decks from inputs/<name>.
function(quern_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Quern::app)
  add_dependencies(programs ${name})
  install(TARGETS ${name})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/inputs/${name}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/quern/inputs)
endfunction()
