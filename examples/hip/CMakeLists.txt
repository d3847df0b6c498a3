# cmake -B build -DCMAKE_HIP_COMPILER_LAUNCHER=gcnc-clang "-DCMAKE_HIP_ARCHITECTURES=gfx942;gfx1100" && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(power LANGUAGES HIP)
add_library(power STATIC power.hip)
