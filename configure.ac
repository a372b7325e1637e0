AC_INIT([stpipe], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "x$enable_werror" = xyes], [AC_SUBST([WERROR], [-Werror])])

AC_SEARCH_LIBS([dlopen], [dl])
PKG_CHECK_MODULES([LIBCONFIG], [libconfig >= 1.5])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.10])
STPIPE_STARPU
STPIPE_CUDA
STPIPE_HIP
STPIPE_MPI
STPIPE_DRIVER([OPENCL], [opencl], [CL/cl.h], [-lOpenCL])
STPIPE_OPTIONAL([HDF5], [hdf5], [hdf5-serial hdf5], [HDF5 output])
AS_IF([test "$with_hdf5" = yes], [HDF5_LIBS="$HDF5_LIBS -lhdf5_hl"])
STPIPE_OPTIONAL([CAIRO], [cairo], [cairo], [pictures])
STPIPE_OPTIONAL([NETCDF], [netcdf], [netcdf], [UGRID meshes])
STPIPE_OPTIONAL([SLEEF], [sleef], [sleef], [vectorised maths functions on the CPU])

AC_CONFIG_FILES([Makefile stpipe.pc])
AC_OUTPUT

AC_MSG_NOTICE([
  StarPU  $starpu_module
  CUDA    $cuda_summary
  HIP     $with_hip
  OpenCL  $with_opencl
  MPI     $with_mpi
  HDF5    $with_hdf5
  cairo   $with_cairo
  NetCDF  $with_netcdf
  SLEEF   $with_sleef])
