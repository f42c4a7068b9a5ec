target_sources(quern_core PRIVATE
  scan.c select.c sort.c scatter.c claim.c
  host/scan.c host/select.c host/sort_by_cell.c host/sort_by_key.c host/sort_groups.c)
quern_add_kernels(quern_core scatter_kernels.c)
if(QUERN_HAVE_CUDA)
  target_sources(quern_core PRIVATE
    cuda/scan.cu cuda/select.cu cuda/sort_by_cell.cu cuda/sort_by_key.cu)
endif()
