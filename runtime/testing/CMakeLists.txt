add_library(quern_testing STATIC backends.c)
target_include_directories(quern_testing PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(quern_testing PUBLIC Quern::core PkgConfig::cmocka)

if(QUERN_MPI)
  add_library(quern_testing_ranks STATIC ranks.c)
  target_link_libraries(quern_testing_ranks PUBLIC quern_testing
    $<IF:$<BOOL:${QUERN_APPS}>,quern_app,quern_comm>)
endif()
