# For the apps; it is not installed.
add_library(quern_particles STATIC columns.c files.c records.c transfer.c)
target_include_directories(quern_particles PUBLIC include PRIVATE ..)
target_link_libraries(quern_particles PUBLIC Quern::app)
quern_add_kernels(quern_particles permute.c)

quern_add_test(columns SOURCES tests/test_columns.c LIBRARIES quern_particles RANKS 1 2 3 5)
