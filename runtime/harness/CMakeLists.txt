target_sources(quern_app PRIVATE
  app.c options.c help.c
  # The machine
  old_cpu.c placement.c budget.c signals.c
  # What runs measure
  entries.c phases.c stopwatch.c report.c table.c profile.c record.c)

if(QUERN_TESTS)
  add_executable(harness_probe tests/probe.c)
  set_target_properties(harness_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(harness_probe PRIVATE Quern::app)
  quern_add_pytest(harness tests)
endif()
