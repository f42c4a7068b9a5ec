# Everything but main.c is a library, which the tests also use.
add_library(md_comm_parts STATIC
  system/box.c system/labels.c system/lattice.c system/owners.c system/system.c
  ghosts/targets.c
  neighbor/cluster_list.c
  pair/cluster_forces.c pair/cluster_sweep.c pair/eam.c pair/eam_file.c pair/pair.c pair/pairwise.c
  io/data_box.c io/data_file.c io/data_parser.c io/dump.c io/keywords.c io/minimd_file.c
  io/restart.c io/thermo.c io/trajectory.c io/units.c
  run/conservation.c run/run.c run/summary.c
  commands/create_atoms.c commands/draws.c commands/lattice.c commands/minimd.c commands/no_effect.c
  commands/pair.c commands/program.c commands/replicate.c commands/settings.c commands/velocity.c
  commands/words.c)
target_include_directories(md_comm_parts PUBLIC .)
target_link_libraries(md_comm_parts PUBLIC quern_script)
quern_add_kernels(md_comm_parts
  system/cells.c system/motion.c system/verlet.c
  ghosts/borders.c ghosts/exchange.c
  neighbor/atom_list.c neighbor/neighbor.c
  pair/atom_forces.c
  run/halo_benchmark.c run/trial_step.c run/verify.c)
quern_add_styles(md_comm_parts computes fixes)
if(QUERN_HAVE_CUDA)
  target_sources(md_comm_parts PRIVATE
    neighbor/tile_build.cu neighbor/tile_list.c pair/tile_engine.c pair/tile_forces.cu)
endif()

# Start velocities hash the bits of positions, so those are rounded as LAMMPS rounds them. The
# cluster kernels must round alike with and without a tally.
set_source_files_properties(
  system/box.c system/lattice.c io/data_box.c commands/create_atoms.c commands/lattice.c
  commands/draws.c commands/replicate.c commands/velocity.c pair/cluster_forces.c
  PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

quern_add_program(md_comm main.c)
target_link_libraries(md_comm PRIVATE md_comm_parts)

foreach(layer system ghosts neighbor pair styles state setup)
  quern_add_test(md_${layer} SOURCES tests/layers/test_${layer}.c LIBRARIES md_comm_parts RANKS 1 2 3 5)
endforeach()
quern_add_pytest(md_comm tests)
foreach(parser data eam minimd)
  quern_add_fuzzer(md_${parser} SOURCES fuzz/fuzz_md_${parser}.c SEEDS fuzz/seeds/${parser}
    LIBRARIES md_comm_parts)
endforeach()

quern_add_test_program(md_comm_spoiled SOURCES tests/spoiled.c LIBRARIES md_comm_parts SPOILER
  WRAP md_pair_create md_forward_positions md_send_positions md_return_sums md_await_sums
       md_verlet_begin md_verlet_finish
       md_exchange_atoms qn_select_between)
