# For the apps; it is not installed.
add_library(quern_script STATIC
  dump_commands.c dump_frames.c formats.c functions.c groups.c kept_numbers.c keywords.c names.c references.c
  regions.c restarts.c script.c sources.c thermo.c)
target_include_directories(quern_script PUBLIC include PRIVATE ..)
target_link_libraries(quern_script PUBLIC quern_particles)
quern_add_kernels(quern_script reduce.c)

quern_add_test(script SOURCES tests/test_script.c LIBRARIES quern_script RANKS 1 3)
