add_library(gemm_residual STATIC residual.c) # apart, for its test
target_link_libraries(gemm_residual PUBLIC Quern::gemm)
quern_add_kernels(gemm_residual kernels.c)

add_library(gemm_parts STATIC settings.c problem.c input.c
  peers/peers.c peers/blas.c peers/mkl.c peers/xsmm.c peers/xsmm_packed.c)
target_link_libraries(gemm_parts PUBLIC gemm_residual Quern::app)
quern_use_vendor(gemm_parts BLAS MKL)

quern_add_program(gemm_batched main.c)
target_link_libraries(gemm_batched PRIVATE gemm_parts)

# LIBXSMM 1 has a `noblas` part, which stands in for the BLAS calls we never make. 2 needs none.
find_library(QUERN_XSMM_LIBRARY xsmm)
find_path(QUERN_XSMM_INCLUDE_DIR libxsmm.h)
if(QUERN_XSMM_LIBRARY AND QUERN_XSMM_INCLUDE_DIR)
  target_compile_definitions(gemm_parts PRIVATE QUERN_HAVE_XSMM)
  target_include_directories(gemm_parts SYSTEM PRIVATE ${QUERN_XSMM_INCLUDE_DIR})
  target_link_libraries(gemm_parts PRIVATE ${QUERN_XSMM_LIBRARY})
  get_filename_component(xsmm_folder ${QUERN_XSMM_LIBRARY} DIRECTORY)
  find_library(xsmm_noblas xsmmnoblas PATHS ${xsmm_folder} NO_DEFAULT_PATH NO_CACHE)
  if(xsmm_noblas)
    target_link_libraries(gemm_parts PRIVATE ${xsmm_noblas})
  endif()
endif()

quern_add_test(gemm_residual SOURCES tests/test_residual.c ${PROJECT_SOURCE_DIR}/libs/gemm/tests/trial.c
  LIBRARIES gemm_residual)
quern_add_pytest(gemm_batched tests)
quern_add_test_program(gemm_spoiled SOURCES main.c tests/spoiled.c LIBRARIES gemm_parts
  WRAP qn_gemm_batched)
