# Everything but main.c is a library, which the tests also use.
add_library(sparta_scan_parts STATIC
  gas/mixture.c gas/profile.c gas/species.c gas/vss.c
  geometry/boundary.c geometry/overlap.c geometry/polygon.c geometry/search_tree.c
  geometry/soundness.c geometry/surface.c geometry/surface_file.c geometry/surface_storage.c
  geometry/transform.c geometry/wall_models.c
  grid/cells.c grid/cutting.c grid/files.c grid/offsets.c grid/pieces.c grid/refine.c grid/tree.c
  particles/events.c particles/particles.c
  move/chaining_host.c move/flight_host.c move/move.c
  collide/chains_host.c collide/collider.c collide/collision_host.c collide/due_host.c
  collide/pool_host.c
  output/dump.c output/loads.c output/read_restart.c output/results.c output/stats.c
  output/summary.c output/write_restart.c
  run/conservation.c run/run.c run/time_scan.c
  commands/adapt.c commands/collide.c commands/geometry.c commands/grid.c commands/program.c
  commands/settings.c commands/surfaces.c)
quern_add_kernels(sparta_scan_parts
  grid/domain.c
  particles/balance.c particles/bodies.c particles/fill.c particles/inflow.c particles/lists.c
  particles/subsonic.c particles/totals.c particles/wall_tally.c
  move/audit.c move/chaining.c move/flight.c
  collide/audit.c collide/chains.c collide/collision.c collide/due.c
  run/scan_trial.c)
quern_add_styles(sparta_scan_parts computes fixes)
target_include_directories(sparta_scan_parts PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sparta_scan_parts PUBLIC quern_script)
# Only the multiply-adds that are written as fma() are fused, so all loops round alike.
target_compile_options(sparta_scan_parts PRIVATE
  $<$<COMPILE_LANGUAGE:C>:-ffp-contract=off> $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>)

quern_add_program(sparta_scan main.c)
target_link_libraries(sparta_scan PRIVATE sparta_scan_parts)

foreach(layer gas geometry trace)
  quern_add_test(sparta_${layer} SOURCES tests/layers/test_${layer}.c LIBRARIES sparta_scan_parts RANKS 1)
endforeach()
foreach(layer grid particles move collide styles state)
  quern_add_test(sparta_${layer} SOURCES tests/layers/test_${layer}.c LIBRARIES sparta_scan_parts
    RANKS 1 2 3 5)
endforeach()
quern_add_pytest(sparta_scan tests)
quern_add_test_program(sparta_saboteur SOURCES tests/saboteur.c LIBRARIES sparta_scan_parts SPOILER)
foreach(parser profile species surface vss)
  quern_add_fuzzer(${parser} SOURCES fuzz/fuzz_${parser}.c SEEDS fuzz/seeds/${parser}
    LIBRARIES sparta_scan_parts)
endforeach()
