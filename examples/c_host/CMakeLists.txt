cmake_minimum_required(VERSION 3.16)
project(squares C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(DOCA REQUIRED IMPORTED_TARGET doca-argp doca-common doca-dpa libflexio)
pkg_get_variable(DPA_INCLUDES doca-dpa includedir)
pkg_get_variable(DPA_LIBRARIES doca-dpa libdir)
find_program(DPACC dpacc PATHS /opt/mellanox/doca/tools REQUIRED)

add_custom_command(
  OUTPUT kernels.a
  DEPENDS kernels.c
  COMMAND ${DPACC} ${CMAKE_CURRENT_SOURCE_DIR}/kernels.c -o kernels.a
          --app-name=squares_app -mcpu=nv-dpa-bf3 -hostcc=gcc --devicecc-options=-O2
          -I${DPA_INCLUDES} "-device-libs=-L${DPA_LIBRARIES} -ldoca_dpa_dev -ldoca_dpa_dev_comm"
  VERBATIM)

add_executable(squares host.c kernels.a)
target_compile_definitions(squares PRIVATE DOCA_ALLOW_EXPERIMENTAL_API)
target_compile_options(squares PRIVATE -g -Wall -Wextra -Werror)
target_link_libraries(squares ${CMAKE_CURRENT_BINARY_DIR}/kernels.a PkgConfig::DOCA)
