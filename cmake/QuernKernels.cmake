include_guard(GLOBAL)

# quern_add_kernels(<target> <file>...)
#
# Compiles each kernel file into the target once for each pass: as it is for serial and openmp, with
# checks on for check, and with nvcc if QUERN_HAVE_CUDA. The target must link to Quern::core.
function(quern_add_kernels target)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file NORMALIZE OUTPUT_VARIABLE source)
    string(MAKE_C_IDENTIFIER "${file}" name)
    set(stem "${CMAKE_CURRENT_BINARY_DIR}/kernels/${target}/${name}")

    file(CONFIGURE OUTPUT "${stem}.check.c" @ONLY
      CONTENT "#define QN_PASS_CHECK 1\n#include \"@source@\"\n")
    target_sources(${target} PRIVATE "${source}" "${stem}.check.c")
    set_source_files_properties("${stem}.check.c" TARGET_DIRECTORY ${target}
      PROPERTIES COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O1>")

    if(QUERN_HAVE_CUDA)
      file(CONFIGURE OUTPUT "${stem}.cu" @ONLY CONTENT "#include \"@source@\"\n")
      target_sources(${target} PRIVATE "${stem}.cu")
    endif()
  endforeach()
endfunction()
