add_library(fem_box_parts STATIC
  mesh/layout.c basis/basis.c operators/operator.c operators/tuned_cpu.c solvers/smoother.c
  runs/fixture_run.c runs/output.c runs/series.c runs/sizes.c runs/solve.c runs/solve_run.c
  runs/study.c runs/verify.c)
quern_add_kernels(fem_box_parts
  mesh/audit.c mesh/fixture.c mesh/space.c
  assembly/assemble.c assembly/boundary.c assembly/errors.c
  operators/portable.c operators/quadrature.c operators/structure.c operators/tuned_gpu.c
  runs/trials.c
  solvers/cg.c solvers/multigrid.c solvers/system.c solvers/transfer.c)
target_include_directories(fem_box_parts PUBLIC .)
target_link_libraries(fem_box_parts PUBLIC Quern::app)

quern_add_program(fem_box main.c commands/commands.c)
target_link_libraries(fem_box PRIVATE fem_box_parts)
quern_add_test(fem_parts SOURCES tests/cases.c tests/test_checks.c tests/test_layouts.c
  tests/test_parts.c LIBRARIES fem_box_parts RANKS 1 3)
quern_add_pytest(fem_box tests)
quern_add_test_program(fem_box_spoiled SOURCES main.c commands/commands.c LIBRARIES fem_box_parts SPOILER)
