add_library(quern_bench STATIC
  measure.c variants.c forms/openmp.c
  measurements/arithmetic.c measurements/arithmetic_host.c measurements/examples.c
  measurements/links.c messages/sweep.c)
quern_add_kernels(quern_bench
  measurements/latency.c measurements/lists.c measurements/sorts.c measurements/streams.c
  messages/patterns.c)
if(QUERN_HAVE_CUDA)
  target_sources(quern_bench PRIVATE measurements/arithmetic_cuda.cu forms/cuda.cu forms/cub.cu)
endif()
target_include_directories(quern_bench PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(quern_bench PUBLIC Quern::app quern_examples PRIVATE OpenMP::OpenMP_C)

quern_add_program(runtime_bench main.c)
target_link_libraries(runtime_bench PRIVATE quern_bench)

quern_add_pytest(runtime_bench tests)
quern_add_test_program(runtime_bench_spoiled SOURCES main.c tests/spoiled.c LIBRARIES quern_bench
  SPOILER WRAP qn_offset_scan_i32 qn_select_between qn_sort_by_key_u32 qn_comm_sum_device)
