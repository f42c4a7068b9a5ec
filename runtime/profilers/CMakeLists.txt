target_sources(quern_core PRIVATE kernel_timer.c kokkos_tools.c nvtx.c requested.c)
