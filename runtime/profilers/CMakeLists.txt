target_sources(quern_core PRIVATE kernel_timer.c kokkos_tools.c nvtx.c requested.c)

if(QUERN_TESTS AND QUERN_APPS)
  add_library(echo_tool MODULE tests/echo_tool.c)
  set_target_properties(echo_tool PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  quern_add_pytest(profilers tests)
endif()
