target_sources(quern_core PRIVATE
  dispatch.c environment.c exec.c graph.c memory.c profile.c queue.c status.c vendor.c view.c view_copy.c)
quern_add_kernels(quern_core strided_kernels.c)
