# cmake -S . -B build -DCMAKE_PREFIX_PATH=where/stpipe/is/installed && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(stpipe_examples C Fortran)
find_package(stpipe 0.1 REQUIRED)

add_executable(embed-pipeline embed-pipeline.c)
target_link_libraries(embed-pipeline stpipe::stpipe m)

add_executable(embed-fortran embed-fortran.f90)
target_link_libraries(embed-fortran stpipe::fortran)
