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

# quern_add_styles(<target> <folder>...)
#
# Compiles every C file of the folders into the target, as a kernel file if it defines a kernel. So
# a new fix or compute needs no line here.
function(quern_add_styles target)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${patterns})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    file(STRINGS ${file} kernels REGEX "^QN_[A-Z_]*KERNEL(_[234]D)?\\(")
    if(kernels)
      quern_add_kernels(${target} ${file})
    else()
      target_sources(${target} PRIVATE ${file})
    endif()
  endforeach()
endfunction()
