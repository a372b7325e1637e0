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
  ], [test "$with_$2" = yes], [AC_MSG_ERROR([$2 was asked for, but it or StarPU's support for it is missing])],
  [test "$with_$2" = check && test $2 = hip && test -e /dev/kfd],
  [AC_MSG_WARN([there is an AMD GPU here, but no HIP for it; see scripts/build-hip])])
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
      rocm=${ROCM_PATH:-`hipconfig --path 2>/dev/null`}
      rocm_libs=
      AS_IF([test -n "$rocm" && test "$rocm" != /usr], [
        rocm_libs="-L$rocm/lib"
        RUN_PATHS="$RUN_PATHS -R$rocm/lib"])
      hip_libs="$rocm_libs -lamdhip64"
      AC_CHECK_LIB([hiprtc], [hiprtcCreateProgram], [hip_libs="$rocm_libs -lhiprtc -lamdhip64"], [], [$rocm_libs])])
  AC_ARG_VAR([ROCM_PATH], [ROCm's prefix, if hipconfig does not tell it])
  STPIPE_DRIVER([HIP], [hip], [hip/hiprtc.h], [$hip_libs])
])

# STPIPE_TRY_MPI(name, cflags, libs): takes them if nothing has been found yet, and they link.
AC_DEFUN([STPIPE_TRY_MPI], [
  AS_IF([test "$found" = no], [
    saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
    mpi_cflags=$2 mpi_libs=$3
    CPPFLAGS="$CPPFLAGS $mpi_cflags" LIBS="$mpi_libs $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[return MPI_Init(0, 0);]])], [found=$1])
    CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS])
])

# STPIPE_MPI: needs StarPU-MPI, and the MPI that it was built with. That is the one in MPI_CFLAGS and MPI_LIBS, or the
# compiler's own, or that of the mpicc on the path, which StarPU took too; and only then one that pkg-config knows.
AC_DEFUN([STPIPE_MPI], [
  AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [leave out runs on several ranks])], [], [with_mpi=check])
  AC_ARG_VAR([MPI_CFLAGS], [compiler flags for MPI])
  AC_ARG_VAR([MPI_LIBS], [linker flags for MPI])
  AC_ARG_VAR([MPICC], [the compiler wrapper whose MPI to use (default: mpicc)])
  found=no has_starpu_mpi=no
  AS_IF([test "$with_mpi" != no && test $starpu_module = starpu-1.4],
    [PKG_CHECK_EXISTS([starpumpi-1.4], [has_starpu_mpi=yes])])
  AS_IF([test $has_starpu_mpi = yes], [
    AC_MSG_CHECKING([for MPI])
    STPIPE_TRY_MPI([yes], [$MPI_CFLAGS], [$MPI_LIBS])
    wrapped=`${MPICC:-mpicc} -show 2>/dev/null | tr ' ' '\n'`
    STPIPE_TRY_MPI(["that of ${MPICC:-mpicc}"], [`echo "$wrapped" | grep '^-I' | xargs`],
      [`echo "$wrapped" | grep -E '^-(L|l|Wl,)' | xargs`])
    for module in ompi-c mpich mpi-c; do
      STPIPE_TRY_MPI([$module], [`$PKG_CONFIG --silence-errors --cflags $module`],
        [`$PKG_CONFIG --silence-errors --libs $module`])
    done
    AC_MSG_RESULT([$found])
    AS_IF([test "$found" = no], [AC_MSG_ERROR([StarPU was built with MPI, but no MPI links. Load it, set MPICC or
MPI_CFLAGS and MPI_LIBS, or give --without-mpi])])
    MPI_CFLAGS=`echo " $mpi_cflags" | sed 's/ -I/ -isystem /g'`
    MPI_LIBS="`$PKG_CONFIG --libs starpumpi-1.4` $mpi_libs"
    AC_DEFINE([HAVE_MPI], [1], [Whether runs on several ranks are built.])
  ], [test "$with_mpi" = yes], [AC_MSG_ERROR([MPI was asked for, but StarPU-MPI 1.4 is missing])],
  [test "$with_mpi" = check], [AC_MSG_WARN([this StarPU has no MPI, so stpipe will refuse to run on several ranks])])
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
