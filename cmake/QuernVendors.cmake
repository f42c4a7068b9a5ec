# Vendor libraries are found at build time but never linked: quern/vendor.h loads them at first use.
include_guard(GLOBAL)

find_library(QUERN_BLAS_LIBRARY NAMES openblas cblas blas)
find_path(QUERN_BLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas)
find_library(QUERN_LAPACKE_LIBRARY NAMES lapacke openblas)
find_path(QUERN_LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas)

# quern_use_vendor(<target> <BLAS|LAPACKE|CUBLAS|CUSOLVER>...)
#
# For each shared library that is found, gives the target its headers and defines QUERN_<name>_FILE
# as the file to load. That is the versioned name, which a host without the headers also has.
function(quern_use_vendor target)
  foreach(name IN LISTS ARGN)
    set(library "${QUERN_${name}_LIBRARY}")
    set(headers "${QUERN_${name}_INCLUDE_DIR}")
    if(name MATCHES "^CU" AND CMAKE_CUDA_COMPILER AND QUERN_CUDA)
      find_package(CUDAToolkit QUIET)
      string(TOLOWER ${name} lower)
      set(library "${CUDA_${lower}_LIBRARY}")
      set(headers "${CUDAToolkit_INCLUDE_DIRS}")
    endif()
    if(NOT library OR NOT headers)
      continue()
    endif()
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE description ERROR_QUIET)
    if(description MATCHES "SONAME +([^ \n]+)")
      cmake_path(REPLACE_FILENAME library ${CMAKE_MATCH_1})
      target_compile_definitions(${target} PRIVATE QUERN_${name}_FILE="${library}")
      target_include_directories(${target} SYSTEM PRIVATE ${headers})
    endif()
  endforeach()
endfunction()
