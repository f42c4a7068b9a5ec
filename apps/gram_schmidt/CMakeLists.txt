add_library(quern_qr STATIC
  qr/plan.c qr/factor.c qr/gram_schmidt.c qr/cholesky_qr.c qr/tsqr.c qr/judge.c qr/passes.c
  qr/small.c qr/kernels/variants.c qr/kernels/mgs_cpu.c qr/kernels/sweep_cpu.c
  qr/vendors/cpu.c qr/vendors/gpu.c)
add_library(Quern::qr ALIAS quern_qr)
set_target_properties(quern_qr PROPERTIES EXPORT_NAME qr POSITION_INDEPENDENT_CODE ON)
target_include_directories(quern_qr PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(quern_qr PUBLIC Quern::app)
quern_add_kernels(quern_qr qr/kernels/tall.c qr/kernels/householder.c)
if(QUERN_HAVE_CUDA)
  target_sources(quern_qr PRIVATE qr/kernels/tuned.cu)
endif()
quern_use_vendor(quern_qr BLAS LAPACKE CUBLAS CUSOLVER)

add_library(gram_schmidt_parts STATIC problem.c)
quern_add_kernels(gram_schmidt_parts matrices.c)
target_link_libraries(gram_schmidt_parts PUBLIC Quern::qr)

quern_add_program(gram_schmidt main.c)
target_link_libraries(gram_schmidt PRIVATE gram_schmidt_parts)

quern_add_test(qr SOURCES tests/test_qr.c tests/trial.c LIBRARIES Quern::qr RANKS 1 3)
quern_add_pytest(gram_schmidt tests)
quern_add_test_program(gram_schmidt_spoiled SOURCES main.c tests/spoiled.c
  LIBRARIES gram_schmidt_parts SPOILER
  WRAP qn_qr_factor qr_sum_over_ranks qr_run_sweep qr_subtract)
