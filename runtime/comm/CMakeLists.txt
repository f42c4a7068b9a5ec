target_sources(quern_comm PRIVATE
  # Groups of ranks and their messages
  group.c errors.c collectives.c messages.c sum.c
  # Who has which box
  cut_tree.c partition_regular.c partition_weighted.c
  # Device data between ranks
  buffer.c rows.c halo_plan.c halo_exchange.c migrate.c)
quern_add_kernels(quern_comm row_kernels.c list_kernels.c)

foreach(name collectives partitions halo migrate)
  quern_add_test(${name} SOURCES tests/test_${name}.c LIBRARIES MPI::MPI_C RANKS 1 2 3 5)
endforeach()
