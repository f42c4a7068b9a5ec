# Each folder adds its files to quern_core, quern_comm or quern_app, or is a library of the apps'.

add_library(quern_core STATIC)
add_library(Quern::core ALIAS quern_core)
set_target_properties(quern_core PROPERTIES EXPORT_NAME core POSITION_INDEPENDENT_CODE ON)
quern_resolve_march(QUERN_MARCH)
configure_file(include/quern/config.h.in ${PROJECT_BINARY_DIR}/include/quern/config.h)
find_path(QUERN_RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
target_include_directories(quern_core
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
         $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(quern_core SYSTEM PUBLIC $<BUILD_INTERFACE:${QUERN_RANDOM123_INCLUDE_DIR}>)

# What kernels need in order to vectorise; none of it lets the compiler reorder arithmetic.
set(QUERN_KERNEL_FLAGS -fopenmp-simd -fno-math-errno -fno-trapping-math)
if(QUERN_ARCH)
  list(APPEND QUERN_KERNEL_FLAGS -march=${QUERN_ARCH})
endif()
if(QUERN_SVE_BITS)
  list(APPEND QUERN_KERNEL_FLAGS -msve-vector-bits=${QUERN_SVE_BITS})
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # A short loop that straddles two lines of the instruction cache can take 40% longer.
  list(APPEND QUERN_KERNEL_FLAGS -mprefer-vector-width=512 -falign-loops=64)
endif()
set(QUERN_KERNEL_FLAGS ${QUERN_KERNEL_FLAGS} PARENT_SCOPE)
target_compile_features(quern_core PUBLIC c_std_11)
target_compile_options(quern_core PUBLIC
  "$<$<COMPILE_LANGUAGE:C,CXX>:${QUERN_KERNEL_FLAGS}>"
  "$<$<COMPILE_LANG_AND_ID:C,Clang>:-Wno-pass-failed>" # a SIMD kernel may stay scalar
  # A launch argument of the wrong type must not compile.
  "$<$<COMPILE_LANGUAGE:C>:-Werror=incompatible-pointer-types;-Werror=int-conversion>")

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
target_link_libraries(quern_core PUBLIC m PRIVATE OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS})
if(QUERN_HAVE_CUDA)
  # Static, so that programs start on a host without the toolkit or a driver.
  target_link_libraries(quern_core PRIVATE CUDA::cudart_static)
endif()

foreach(folder core backends algorithms profilers)
  add_subdirectory(${folder})
endforeach()

if(QUERN_MPI)
  add_library(quern_comm STATIC)
  add_library(Quern::comm ALIAS quern_comm)
  set_target_properties(quern_comm PROPERTIES EXPORT_NAME comm POSITION_INDEPENDENT_CODE ON)
  target_include_directories(quern_comm PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(quern_comm PUBLIC Quern::core PRIVATE MPI::MPI_C)
  add_subdirectory(comm)
endif()

if(QUERN_APPS)
  add_library(quern_app STATIC)
  add_library(Quern::app ALIAS quern_app)
  set_target_properties(quern_app PROPERTIES EXPORT_NAME app POSITION_INDEPENDENT_CODE ON)
  target_include_directories(quern_app PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(quern_app PUBLIC Quern::comm PRIVATE MPI::MPI_C HDF5::HDF5 ZLIB::ZLIB)
  foreach(folder io deck harness bench particles script)
    add_subdirectory(${folder})
  endforeach()
endif()

add_subdirectory(examples)
if(QUERN_TESTS)
  add_subdirectory(testing)
  add_subdirectory(tests)
endif()
