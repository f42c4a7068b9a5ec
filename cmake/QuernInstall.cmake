# The libraries, headers and package files of an install, and CPack. Programs install themselves.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Quern)

# Three sets, so that a user without HDF5 or MPI can load the first ones alone.
install(TARGETS quern_core quern_gemm EXPORT QuernCore)
install(DIRECTORY runtime/include/quern libs/gemm/include/quern ${PROJECT_BINARY_DIR}/include/quern
  TYPE INCLUDE PATTERN *.in EXCLUDE)
set(pc_packages quern quern-gemm)
if(QUERN_MPI)
  install(TARGETS quern_comm quern_qr EXPORT QuernComm)
  install(DIRECTORY libs/qr/include/quern TYPE INCLUDE)
  install(EXPORT QuernComm NAMESPACE Quern:: DESTINATION ${package_dir})
  list(APPEND pc_packages quern-qr)
  string(JOIN " " pc_mpi_libraries ${MPI_C_LINK_FLAGS} ${MPI_C_LIBRARIES})
endif()
if(QUERN_APPS)
  install(TARGETS quern_app EXPORT QuernApp)
  install(EXPORT QuernApp NAMESPACE Quern:: DESTINATION ${package_dir})
endif()
install(EXPORT QuernCore NAMESPACE Quern:: DESTINATION ${package_dir})
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

configure_package_config_file(cmake/QuernConfig.cmake.in QuernConfig.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(QuernConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/QuernConfig.cmake ${PROJECT_BINARY_DIR}/QuernConfigVersion.cmake
  cmake/QuernHdf5.cmake cmake/QuernKernels.cmake DESTINATION ${package_dir})

list(JOIN QUERN_KERNEL_FLAGS " " pc_flags)
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
if(QUERN_HAVE_CUDA)
  set(pc_cuda_libraries "-L${CUDAToolkit_LIBRARY_DIR} -lcudart_static -lstdc++ -lrt")
endif()
foreach(package IN LISTS pc_packages)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

set(CPACK_GENERATOR TGZ)
include(CPack)
