# STPIPE_STARPU: finds StarPU, and has libtool record its folder in the binaries, since it often lies in a private prefix.
AC_DEFUN([STPIPE_STARPU], [
  PKG_CHECK_EXISTS([starpu-1.4], [starpu_module=starpu-1.4], [starpu_module=starpu-1.3])
  PKG_CHECK_MODULES([STARPU], [$starpu_module], [],
    [AC_MSG_ERROR([StarPU 1.3 or 1.4 is needed: run scripts/build-starpu, or set PKG_CONFIG_PATH])])
  STARPU_CFLAGS=`echo " $STARPU_CFLAGS" | sed 's/ -I/ -isystem /g; s/ -DSTARPU_OPENCL_DATADIR=[[^ ]]*//'`
  AC_SUBST([RUN_PATHS], ["-R`$PKG_CONFIG --variable=libdir $starpu_module`"])
])

# STPIPE_CUDA: the CUDA back end needs the toolkit, and a StarPU that was built with it.
AC_DEFUN([STPIPE_CUDA], [
  AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [the CUDA toolkit (default: if found)])],
    [], [with_cuda=check])
  AS_CASE([$with_cuda], [no], [cuda=], [yes|check], [cuda=`"$srcdir/scripts/find-cuda"`], [cuda=$with_cuda])
  cuda_summary=no
  AS_IF([test -n "$cuda"], [
    saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $STARPU_CFLAGS -I$cuda/include"
    AC_MSG_CHECKING([for CUDA 12.8 or later, and a StarPU that uses it])
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[
      #include <starpu_config.h>
      #include <cuda_runtime_api.h>
      #include <nvrtc.h>
      #if !defined(STARPU_USE_CUDA) || CUDART_VERSION < 12080
      #error
      #endif]])], [cuda_summary=$cuda])
    AC_MSG_RESULT([$cuda_summary])
    CPPFLAGS=$saved_CPPFLAGS
  ])
  AS_IF([test "$cuda_summary" != no], [
    AS_IF([test -d "$cuda/lib64"], [cuda_libdir=$cuda/lib64], [cuda_libdir=$cuda/lib])
    AC_SUBST([CUDA_CFLAGS], ["-isystem $cuda/include"])
    AC_SUBST([CUDA_LIBS], ["-L$cuda_libdir -lcudart"])
    RUN_PATHS="$RUN_PATHS -R$cuda_libdir"
    AS_IF([grep -q cudaDeviceReset "`$PKG_CONFIG --variable=libdir $starpu_module`/lib$starpu_module.so"],
      [AC_DEFINE([STARPU_RESETS_GPUS], [1], [Whether StarPU resets the GPUs when it calibrates.])])
    AC_DEFINE([HAVE_CUDA], [1], [Whether the CUDA back end is built.])
    AC_DEFINE_UNQUOTED([CUDA_LIBDIR], ["$cuda_libdir"], [Where NVRTC is looked for first.])
  ], [test "$with_cuda" != no && test "$with_cuda" != check],
    [AC_MSG_ERROR([CUDA was asked for, but the toolkit or StarPU's support for it is missing])])
])

# STPIPE_DRIVER(PREFIX, option, header, libraries): a back end that needs only a StarPU built with its driver.
AC_DEFUN([STPIPE_DRIVER], [
  AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out the $2 back end])], [], [with_$2=check])
  found=no
  AS_IF([test "$with_$2" != no], [
    saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $STARPU_CFLAGS"
    AC_MSG_CHECKING([for $3, and a StarPU that uses it])
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[
      #include <starpu_config.h>
      #include <$3>
      #ifndef STARPU_USE_$1
      #error
      #endif]])], [found=yes])
    AC_MSG_RESULT([$found])
    CPPFLAGS=$saved_CPPFLAGS
  ])
  AS_IF([test $found = yes], [
    AC_DEFINE([HAVE_$1], [1], [Whether the $2 back end is built.])
    AC_SUBST([$1_LIBS], ["$4"])
  ], [test "$with_$2" = yes], [AC_MSG_ERROR([$2 was asked for, but it or StarPU's support for it is missing])])
  with_$2=$found
])

# STPIPE_HIP: on NVIDIA's platform hiprtc is a header over NVRTC, and on AMD's it has been a library of its own since 5.3.
AC_DEFUN([STPIPE_HIP], [
  AS_CASE([$STARPU_CFLAGS],
    [*__HIP_PLATFORM_NVIDIA__*], [
      toolkit=`"$srcdir/scripts/find-cuda"`
      hip_libs="-L$toolkit/lib64 -L$toolkit/lib64/stubs -lnvrtc -lcudart -lcuda"
      RUN_PATHS="$RUN_PATHS -R$toolkit/lib64"],
    [*__HIP_PLATFORM_AMD__*], [
      hip_libs=-lamdhip64
      AC_CHECK_LIB([hiprtc], [hiprtcCreateProgram], [hip_libs="-lhiprtc $hip_libs"], [], [$STARPU_LIBS])])
  STPIPE_DRIVER([HIP], [hip], [hip/hiprtc.h], [$hip_libs])
])

# STPIPE_MPI: needs StarPU-MPI, and the MPI that it was built with; MPI_CFLAGS and MPI_LIBS can name that one.
AC_DEFUN([STPIPE_MPI], [
  AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [leave out runs on several ranks])], [], [with_mpi=check])
  found=no
  starpu_mpi_module=starpumpi-1.4
  AS_IF([test "$with_mpi" != no && test $starpu_module = starpu-1.4],
    [PKG_CHECK_EXISTS([$starpu_mpi_module], [PKG_CHECK_MODULES([MPI], [mpi-c], [found=yes], [found=no])])])
  AS_IF([test $found = yes], [
    MPI_CFLAGS=`echo " $MPI_CFLAGS" | sed 's/ -I/ -isystem /g'`
    MPI_LIBS="`$PKG_CONFIG --libs $starpu_mpi_module` $MPI_LIBS"
    AC_DEFINE([HAVE_MPI], [1], [Whether runs on several ranks are built.])
  ], [test "$with_mpi" = yes], [AC_MSG_ERROR([MPI was asked for, but it or StarPU-MPI is missing])])
  with_mpi=$found
])

# STPIPE_OPTIONAL(PREFIX, option, modules, purpose): uses the first pkg-config module that exists, unless --without-option.
AC_DEFUN([STPIPE_OPTIONAL], [
  AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out $4])], [], [with_$2=check])
  found=
  for module in $3; do
    AS_IF([test "$with_$2" != no && test -z "$found"], [PKG_CHECK_EXISTS([$module], [found=$module])])
  done
  AS_IF([test -n "$found"], [
    PKG_CHECK_MODULES([$1], [$found])
    $1_CFLAGS=`echo " $$1_CFLAGS" | sed 's| -I/usr/include | |g; s/ -I/ -isystem /g'`
    AC_DEFINE([HAVE_$1], [1], [Whether to build $4.])
    with_$2=yes
  ], [test "$with_$2" = yes], [AC_MSG_ERROR([$2 was asked for, but pkg-config does not know it])], [with_$2=no])
])
