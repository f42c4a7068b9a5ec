target_sources(quern_core PRIVATE
  scan.c select.c sort.c scatter.c claim.c
  host/scan.c host/select.c host/sort_by_cell.c host/sort_by_key.c host/sort_groups.c)
quern_add_kernels(quern_core scatter_kernels.c)
if(QUERN_HAVE_CUDA)
  target_sources(quern_core PRIVATE
    cuda/scan.cu cuda/select.cu cuda/sort_by_cell.cu cuda/sort_by_key.cu)
endif()

foreach(name scan select sort scatter)
  quern_add_test(${name} SOURCES tests/test_${name}.c)
endforeach()
foreach(name claim random)
  quern_add_test(${name} SOURCES tests/test_${name}.c KERNELS tests/${name}_kernels.c)
endforeach()
