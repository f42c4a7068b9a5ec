# Vendor libraries are found at build time but never linked: quern/vendor.h loads them at first use.
include_guard(GLOBAL)

find_library(QUERN_BLAS_LIBRARY NAMES openblas cblas blas)
# A library that the user names has its header nearby, and MKL's has a name of its own.
cmake_path(GET QUERN_BLAS_LIBRARY PARENT_PATH blas_folder)
find_path(QUERN_BLAS_INCLUDE_DIR NAMES cblas.h mkl_cblas.h
  HINTS ${blas_folder}/../include ${blas_folder}/../../include
  PATH_SUFFIXES openblas blis flexiblas mkl)
find_library(QUERN_LAPACKE_LIBRARY NAMES lapacke openblas)
find_path(QUERN_LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas)
# MKL's Python wheels have only the versioned name.
find_library(QUERN_MKL_LIBRARY NAMES mkl_rt libmkl_rt.so.3 libmkl_rt.so.2
  HINTS ENV MKLROOT PATH_SUFFIXES lib lib/intel64)
find_path(QUERN_MKL_INCLUDE_DIR mkl.h HINTS ENV MKLROOT PATH_SUFFIXES include mkl)

# quern_use_vendor(<target> <BLAS|LAPACKE|MKL|CUBLAS|CUSOLVER|CUSPARSE>...)
#
# For each shared library that is found, gives the target its headers and defines QUERN_<name>_FILE
# as the file to load. That is the versioned name, which a host without the headers also has.
# With BLAS comes QUERN_BLAS_HEADER, the header to include.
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
    if(NOT description MATCHES "SONAME|NEEDED")
      message(WARNING "${library} is left out: only a shared library can be loaded at first use")
      continue()
    endif()
    if(description MATCHES "SONAME +([^ \n]+)")
      cmake_path(REPLACE_FILENAME library ${CMAKE_MATCH_1})
    endif()
    target_compile_definitions(${target} PRIVATE QUERN_${name}_FILE="${library}")
    target_include_directories(${target} SYSTEM PRIVATE ${headers})
    if(name STREQUAL "BLAS" AND EXISTS "${headers}/cblas.h")
      target_compile_definitions(${target} PRIVATE QUERN_BLAS_HEADER="cblas.h")
    elseif(name STREQUAL "BLAS")
      target_compile_definitions(${target} PRIVATE QUERN_BLAS_HEADER="mkl_cblas.h")
    endif()
  endforeach()
endfunction()
