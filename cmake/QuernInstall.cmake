# The libraries, headers and package files of an install, and CPack. Programs install themselves.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Quern)

# Two sets, so that a user without MPI can load the first alone.
install(TARGETS quern_core EXPORT QuernCore)
install(DIRECTORY runtime/include/quern ${PROJECT_BINARY_DIR}/include/quern TYPE INCLUDE
  PATTERN *.in EXCLUDE)
if(QUERN_APPS)
  install(TARGETS quern_gemm EXPORT QuernCore)
  install(TARGETS quern_app quern_qr EXPORT QuernApp)
  install(DIRECTORY apps/gemm_batched/include/quern apps/gram_schmidt/include/quern TYPE INCLUDE)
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
configure_file(cmake/quern.pc.in quern.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/quern.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR TGZ)
include(CPack)
