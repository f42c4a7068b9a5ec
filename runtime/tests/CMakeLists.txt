quern_add_test(ranges SOURCES test_ranges.c KERNELS range_kernels.c)
quern_add_test(teams SOURCES test_teams.c KERNELS team_kernels.c)
quern_add_test(views SOURCES test_views.c)
quern_add_test(executors SOURCES test_executors.c)
quern_add_test(queues SOURCES test_queues.c KERNELS range_kernels.c)
quern_add_test(machine SOURCES test_machine.c)
quern_add_test(check_backend SOURCES test_check_backend.c KERNELS faulty_kernels.c)
if(NOT CMAKE_CROSSCOMPILING)
  quern_add_pytest(declarations test_declarations.py)
endif()

quern_add_test(packs SOURCES test_packs.c KERNELS pack_kernels.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64") # also the forms for narrower vectors
  foreach(without avx avx512f)
    quern_add_test(packs_without_${without} SOURCES test_packs.c KERNELS pack_kernels.c)
    target_compile_options(test_packs_without_${without} PRIVATE $<$<COMPILE_LANGUAGE:C>:-mno-${without}>)
  endforeach()
elseif(CMAKE_CROSSCOMPILING_EMULATOR MATCHES "qemu-aarch64" AND QUERN_TESTS AND NOT QUERN_SVE_BITS)
  foreach(bits 256 512) # and those for SVE, whose length qemu lets us choose
    quern_add_test(packs_sve${bits} SOURCES test_packs.c KERNELS pack_kernels.c)
    # After the flags of the core, which name another CPU.
    add_library(sve${bits} INTERFACE)
    target_compile_options(sve${bits} INTERFACE -march=armv8.2-a+sve -msve-vector-bits=${bits})
    target_link_libraries(test_packs_sve${bits} PRIVATE sve${bits})
    target_compile_definitions(test_packs_sve${bits} PRIVATE EXPECTED_SVE_BITS=${bits})
    math(EXPR bytes "${bits} / 8")
    set_property(TEST packs_sve${bits} APPEND PROPERTY ENVIRONMENT
      QEMU_CPU=max,sve-default-vector-length=${bytes})
  endforeach()
endif()

if(QUERN_APPS AND PROJECT_IS_TOP_LEVEL)
  quern_add_pytest(install test_install.py)
endif()
