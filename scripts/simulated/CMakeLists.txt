# The apps under SimGrid, which runs hundreds of ranks in one process (docs/scaling.md). Only
# runtime/comm is compiled again. Its objects come first in a link, so that none is taken from
# Quern::comm, and so does SimGrid's MPI.
if(NOT QUERN_TESTS OR QUERN_SANITIZE)
  return()
endif()
quern_add_pytest(scale tests)
pkg_check_modules(simgrid QUIET IMPORTED_TARGET simgrid>=3.32)
if(NOT simgrid_FOUND)
  return()
endif()

file(GLOB comm CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/comm/*.c)
list(FILTER comm EXCLUDE REGEX "_kernels\\.c$")
add_library(simulated_comm OBJECT ${comm})
set_target_properties(simulated_comm PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_library(simulated_counter OBJECT
  counter/allocations.c counter/calls.c counter/job.c counter/sites.c)
foreach(part simulated_comm simulated_counter)
  target_include_directories(${part} PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
  target_include_directories(${part} SYSTEM PRIVATE ${simgrid_INCLUDEDIR}/smpi)
  target_compile_options(${part} PRIVATE -O1 -g1)
  target_link_libraries(${part} PRIVATE Quern::core)
endforeach()

add_custom_target(simulated)
function(quern_simulate name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" "SOURCES;LIBRARIES")
  quern_add_test_program(${name}_simulated SOURCES ${program_SOURCES}
    LIBRARIES PkgConfig::simgrid simulated_comm simulated_counter ${program_LIBRARIES}
    WRAP main clock_gettime nanosleep malloc calloc realloc aligned_alloc posix_memalign free)
  target_link_options(${name}_simulated PRIVATE LINKER:--export-dynamic-symbol=main)
  add_dependencies(simulated ${name}_simulated)
endfunction()

foreach(app gemm_batched gram_schmidt fem_box md_comm sparta_scan)
  get_target_property(sources ${app} SOURCES)
  get_target_property(libraries ${app} LINK_LIBRARIES)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/apps/${app}/)
  quern_simulate(${app} SOURCES ${sources} LIBRARIES ${libraries})
endforeach()
quern_simulate(ring SOURCES tests/ring.c LIBRARIES Quern::comm)
