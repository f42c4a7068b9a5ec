add_library(sparta_scan_parts STATIC
  named.c program.c run.c simulation.c
  fixes/ave_grid.c fixes/balance.c fixes/emit_face.c fixes/fix.c fixes/halt.c fixes/temp_rescale.c
  gas/mixture.c gas/species.c gas/vss.c
  kernels/collision_host.c kernels/flight_host.c
  measure/compute.c measure/inventory.c measure/keywords.c measure/primitives.c
  measure/reference.c measure/totals.c
  output/dump.c output/read_restart.c output/snapshot.c output/stats.c output/summary.c
  output/restart_averages.c output/sources.c output/write_restart.c
  step/audit.c step/balance.c step/collide.c step/domain.c step/events.c step/insert.c
  step/lists.c step/move.c step/particles.c)
quern_add_kernels(sparta_scan_parts
  kernels/arrange.c kernels/audit.c kernels/chains.c kernels/collision.c kernels/flight.c
  kernels/moments.c kernels/records.c kernels/source.c kernels/totals.c kernels/trials.c)
target_include_directories(sparta_scan_parts PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sparta_scan_parts PUBLIC Quern::app)
# Only the multiply-adds that are written as fma() are fused, so all loops round alike.
target_compile_options(sparta_scan_parts PRIVATE
  $<$<COMPILE_LANGUAGE:C>:-ffp-contract=off> $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>)

quern_add_program(sparta_scan main.c)
target_link_libraries(sparta_scan PRIVATE sparta_scan_parts)

quern_add_pytest(sparta_scan tests)
quern_add_test_program(sparta_saboteur SOURCES tests/saboteur.c LIBRARIES sparta_scan_parts SPOILER)
foreach(parser species vss)
  quern_add_fuzzer(${parser} SOURCES fuzz/fuzz_${parser}.c SEEDS fuzz/seeds/${parser}
    LIBRARIES sparta_scan_parts)
endforeach()
