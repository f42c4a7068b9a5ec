cmake_minimum_required(VERSION 3.22)
project(tutorial C)
find_package(Quern REQUIRED)

add_executable(triad)
quern_add_kernels(triad triad.c)
target_link_libraries(triad PRIVATE Quern::core)

if(TARGET Quern::app)
  add_executable(heat)
  quern_add_kernels(heat heat.c)
  target_link_libraries(heat PRIVATE Quern::app)
endif()
