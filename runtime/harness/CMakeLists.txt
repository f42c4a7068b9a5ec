target_sources(quern_app PRIVATE
  app.c ending.c options.c help.c
  # What a continued job needs
  checkpoint.c dump_file.c
  # The machine
  old_cpu.c placement.c budget.c signals.c
  # What runs measure
  entries.c phases.c stopwatch.c report.c table.c profile.c record.c software.c)

quern_add_test_program(harness_probe SOURCES tests/probe.c LIBRARIES Quern::app)
quern_add_pytest(harness tests)
