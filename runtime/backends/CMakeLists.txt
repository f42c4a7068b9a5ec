target_sources(quern_core PRIVATE
  host/cgroups.c host/cpus.c host/group.c host/host.c host/machine.c host/memory.c host/ranges.c
  host/teams.c host/shared.c
  check/arena.c check/check.c check/faults.c check/queues.c)
if(QUERN_HAVE_CUDA)
  target_sources(quern_core PRIVATE cuda/cuda.c cuda/launch.c cuda/queues.c cuda/shared.c)
endif()
