# Languages, warnings and sanitizers for the project's own targets.

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # for an MPI or HDF5 from a cluster's modules

set(QN_HAVE_CUDA OFF)
if(QUERN_CUDA STREQUAL "AUTO" AND NOT PROJECT_IS_TOP_LEVEL)
  # The enclosing project's own kernels need the language, which only it can enable.
  if(CMAKE_CUDA_COMPILER_LOADED)
    set(QN_HAVE_CUDA ON)
  endif()
elseif(QUERN_CUDA STREQUAL "AUTO")
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(QN_HAVE_CUDA ON)
  endif()
elseif(QUERN_CUDA)
  set(QN_HAVE_CUDA ON)
endif()
set(QUERN_HAVE_CUDA ${QN_HAVE_CUDA} CACHE INTERNAL "Whether kernels are also compiled for GPUs")

if(QUERN_HAVE_CUDA)
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # This machine's GPU; on a login node without one, Hopper and later.
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
      OUTPUT_VARIABLE capability ERROR_QUIET)
    set(architecture 90)
    if(capability MATCHES "^([0-9]+)\\.([0-9])")
      set(architecture ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${architecture} CACHE STRING "GPU architectures to compile for")
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()

add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
# nvcc reads <cmath> three times for each file. This guard keeps out libstdc++'s Bessel functions
# and the like, which no kernel can call and which take a quarter of a small file's time.
add_compile_definitions($<$<COMPILE_LANGUAGE:CUDA>:_GLIBCXX_BITS_SPECFUN_H>)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wstrict-prototypes;-Wformat=2;-Wundef>"
  "$<$<COMPILE_LANGUAGE:C>:-Wno-format-nonliteral;-Wno-missing-field-initializers>"
  # Messages are cut to their buffers on purpose.
  "$<$<COMPILE_LANG_AND_ID:C,GNU>:-Wno-format-truncation>"
  # Kernels join tests with & and |, so that their loops have no branches.
  "$<$<COMPILE_LANG_AND_ID:C,Clang>:-Wno-bitwise-instead-of-logical>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-Xcompiler=-Wall>")
if(QUERN_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()
if(QUERN_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
    -fno-sanitize=null,object-size # ASan finds both
    -fno-sanitize-address-use-after-scope) # it keeps inlined kernels' structs out of registers
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:${sanitizers}>")
  add_link_options(${sanitizers})
endif()

# The CPU that the compiler takes QUERN_ARCH for: `native` says nothing about a build in a record.
function(quern_resolve_march result)
  separate_arguments(flags NATIVE_COMMAND "${CMAKE_C_FLAGS}")
  if(QUERN_ARCH)
    list(APPEND flags -march=${QUERN_ARCH})
  endif()
  execute_process(COMMAND ${CMAKE_C_COMPILER} ${flags} "-###" -E -x c /dev/null
    ERROR_VARIABLE calls OUTPUT_QUIET)
  # The compiler proper gets GCC's -march or Clang's -target-cpu, and the last one counts.
  string(REGEX MATCHALL "(-march=|-target-cpu\" \")[^ \"'\n]+" found "${calls}")
  list(FILTER found EXCLUDE REGEX "native$")
  list(POP_BACK found last)
  string(REGEX REPLACE "^.*[=\"]" "" last "${last}")
  set(${result} "${last}" PARENT_SCOPE)
endfunction()
