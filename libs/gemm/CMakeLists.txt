add_library(quern_gemm STATIC gemm.c)
add_library(Quern::gemm ALIAS quern_gemm)
set_target_properties(quern_gemm PROPERTIES EXPORT_NAME gemm POSITION_INDEPENDENT_CODE ON)
target_include_directories(quern_gemm PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(quern_gemm PUBLIC Quern::core)
quern_add_kernels(quern_gemm portable.c)

if(QUERN_HAVE_CUDA)
  target_sources(quern_gemm PRIVATE cuda/tuned.cu cuda/cublas.c)
  quern_use_vendor(quern_gemm CUBLAS)
endif()

# The CPU code is compiled once for each precision. It is unrolled by hand and rounds where it
# says, which these options leave alone.
foreach(bits 32 64)
  set(objects quern_gemm_cpu${bits})
  add_library(${objects} OBJECT cpu/blocks.c cpu/cover.c cpu/square.c cpu/stage.c cpu/tile.c cpu/tiny.c)
  set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(${objects} PRIVATE GEMM_BITS=${bits})
  target_compile_options(${objects} PRIVATE
    -ffp-contract=off -fno-tree-slp-vectorize $<$<CONFIG:Release>:-O2>)
  target_include_directories(${objects} PRIVATE include)
  target_link_libraries(${objects} PRIVATE Quern::core)
  target_sources(quern_gemm PRIVATE $<TARGET_OBJECTS:${objects}>)
endforeach()

quern_add_test(gemm SOURCES tests/test_gemm.c tests/trial.c LIBRARIES Quern::gemm)
if(QUERN_HAVE_CUDA)
  quern_add_test(gemm_cuda SOURCES tests/test_gemm_cuda.c tests/trial.c LIBRARIES Quern::gemm)
endif()
