# Everything but main.c is a library, which the test of the checks also uses.
add_library(md_comm_parts STATIC
  commands.c words.c
  domain/box.c
  force/cluster_forces.c force/cluster_list.c force/cluster_sweep.c
  force/eam.c force/eam_file.c force/engine.c force/lj.c force/potential.c
  io/data_box.c io/data_file.c io/data_parser.c
  io/dump.c io/formats.c io/minimd.c io/minimd_file.c
  io/quantities.c io/restart.c io/thermo.c io/trajectory.c
  run/balance.c run/run.c run/summary.c
  setup/create_atoms.c setup/labels.c setup/lattice.c setup/no_effect.c setup/region.c
  setup/settings.c setup/velocity.c)
target_include_directories(md_comm_parts PUBLIC .)
target_link_libraries(md_comm_parts PUBLIC Quern::app)
quern_add_kernels(md_comm_parts
  domain/atoms.c domain/borders.c domain/cells.c domain/exchange.c
  force/atom_list.c
  run/halo_benchmark.c run/integrate.c run/trial_step.c run/verify.c)
if(QUERN_HAVE_CUDA)
  target_sources(md_comm_parts PRIVATE force/tile_engine.c force/tile_forces.cu force/tile_list.cu)
endif()

# Start velocities hash the bits of positions, so those are rounded as LAMMPS rounds them.
set_source_files_properties(
  domain/box.c io/data_box.c setup/create_atoms.c setup/lattice.c setup/region.c setup/velocity.c
  PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

quern_add_program(md_comm main.c)
target_link_libraries(md_comm PRIVATE md_comm_parts)

quern_add_pytest(md_comm tests)
foreach(parser data eam minimd)
  quern_add_fuzzer(md_${parser} SOURCES fuzz/fuzz_md_${parser}.c SEEDS fuzz/seeds/${parser}
    LIBRARIES md_comm_parts)
endforeach()

quern_add_test_program(md_comm_spoiled SOURCES main.c tests/spoiled.c LIBRARIES md_comm_parts SPOILER
  WRAP md_choose_engine md_forward_positions md_reverse_forces md_begin_step md_finish_step
       md_exchange_atoms qn_select_between)
