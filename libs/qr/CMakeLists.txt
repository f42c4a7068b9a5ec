add_library(quern_qr STATIC
  plan.c factor.c gram_schmidt.c cholesky_qr.c tsqr.c krylov.c judge.c passes.c projection.c small.c
  kernels/variants.c kernels/mgs_cpu.c kernels/project_cpu.c kernels/sweep_cpu.c
  vendors/steps.c vendors/cblas.c vendors/lapack.c vendors/gpu.c)
add_library(Quern::qr ALIAS quern_qr)
set_target_properties(quern_qr PROPERTIES EXPORT_NAME qr POSITION_INDEPENDENT_CODE ON)
target_include_directories(quern_qr PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(quern_qr PUBLIC Quern::comm)
quern_add_kernels(quern_qr kernels/tall.c kernels/sweep.c kernels/project.c kernels/householder.c)
if(QUERN_HAVE_CUDA)
  target_sources(quern_qr PRIVATE
    kernels/cuda/mgs.cu kernels/cuda/project_rows.cu kernels/cuda/project_tiles.cu
    kernels/cuda/sweep.cu kernels/cuda/wide.cu)
endif()
quern_use_vendor(quern_qr BLAS MKL LAPACKE CUBLAS CUSOLVER)

quern_add_test(qr SOURCES tests/test_qr.c tests/trial.c LIBRARIES Quern::qr RANKS 1 3)
quern_add_test(krylov SOURCES tests/test_krylov.c tests/trial.c LIBRARIES Quern::qr RANKS 1 3)
quern_add_test(passes SOURCES tests/test_passes.c tests/trial.c LIBRARIES Quern::qr RANKS 1 3)
