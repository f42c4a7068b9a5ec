add_subdirectory(lib)

add_library(gemm_residual STATIC residual.c) # apart, for its test
target_link_libraries(gemm_residual PUBLIC Quern::gemm)
quern_add_kernels(gemm_residual kernels.c)

quern_add_program(gemm_batched main.c settings.c problem.c input.c peers/blas.c peers/xsmm.c)
target_link_libraries(gemm_batched PRIVATE gemm_residual)
quern_use_vendor(gemm_batched BLAS)

# LIBXSMM comes as static libraries. Its `noblas` part stands in for the BLAS calls we never make.
find_library(QUERN_XSMM_LIBRARY xsmm)
find_library(QUERN_XSMM_NOBLAS_LIBRARY xsmmnoblas)
find_path(QUERN_XSMM_INCLUDE_DIR libxsmm.h)
if(QUERN_XSMM_LIBRARY AND QUERN_XSMM_NOBLAS_LIBRARY AND QUERN_XSMM_INCLUDE_DIR)
  target_compile_definitions(gemm_batched PRIVATE QUERN_HAVE_XSMM)
  target_include_directories(gemm_batched SYSTEM PRIVATE ${QUERN_XSMM_INCLUDE_DIR})
  target_link_libraries(gemm_batched PRIVATE ${QUERN_XSMM_LIBRARY} ${QUERN_XSMM_NOBLAS_LIBRARY})
endif()

quern_add_test(gemm SOURCES tests/test_gemm.c tests/trial.c LIBRARIES Quern::gemm)
quern_add_test(gemm_residual SOURCES tests/test_residual.c tests/trial.c LIBRARIES gemm_residual)
quern_add_pytest(gemm_batched tests)
