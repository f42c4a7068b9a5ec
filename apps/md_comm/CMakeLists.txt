# Everything but main.c is a library, which the tests also use.
add_library(md_comm_parts STATIC)
target_include_directories(md_comm_parts PUBLIC .)
target_link_libraries(md_comm_parts PUBLIC quern_script)
quern_add_styles(md_comm_parts system ghosts neighbor bond pair grains snap fixes computes run io commands)
if(QUERN_HAVE_CUDA)
  file(GLOB tuned_kernels CONFIGURE_DEPENDS */*.cu)
  target_sources(md_comm_parts PRIVATE ${tuned_kernels})
else()
  set_source_files_properties(neighbor/tile_list.c pair/tile_engine.c PROPERTIES HEADER_FILE_ONLY ON)
endif()

# Start velocities hash the bits of positions, so those are rounded as LAMMPS rounds them. The
# cluster kernels must round alike with and without a tally.
set_source_files_properties(
  system/box.c system/lattice.c io/data_box.c commands/create_atoms.c commands/lattice.c
  commands/draws.c commands/replicate.c commands/velocity.c commands/displace_atoms.c
  pair/cluster_forces.c
  PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

quern_add_program(md_comm main.c)
target_link_libraries(md_comm PRIVATE md_comm_parts)

file(GLOB layer_tests CONFIGURE_DEPENDS tests/layers/test_*.c)
foreach(source IN LISTS layer_tests)
  string(REGEX REPLACE ".*/test_(.*)\\.c" "\\1" layer ${source})
  quern_add_test(md_${layer} SOURCES ${source} LIBRARIES md_comm_parts RANKS 1 2 3 5)
endforeach()
quern_add_pytest(md_comm tests)
file(GLOB parsers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds fuzz/seeds/*)
foreach(parser IN LISTS parsers)
  quern_add_fuzzer(md_${parser} SOURCES fuzz/fuzz_md_${parser}.c SEEDS fuzz/seeds/${parser}
    LIBRARIES md_comm_parts)
endforeach()

quern_add_test_program(md_comm_spoiled SOURCES tests/spoiled.c LIBRARIES md_comm_parts SPOILER
  WRAP md_pair_create md_forward_positions md_send_positions md_return_sums md_await_sums
       md_verlet_begin md_verlet_finish
       md_close_ledger md_add_bond_forces md_find_partners md_watch_next_step
       md_exchange_atoms qn_select_between)
