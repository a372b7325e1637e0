/* What fields and meshes in NetCDF share. */
#ifndef IO_ARRAYS_NETCDF_READ_H
#define IO_ARRAYS_NETCDF_READ_H

#include "io/arrays/array.h"

/* An open file. It is closed with the arena. */
struct netcdf {
  struct arena *arena;
  const char *place, *path;
  int id, variables;
  char *bytes, *name; /* the file, and room for any name in it */
  size_t length, margin;
};

struct netcdf *open_netcdf(struct arena *arena, const char *place, const char *path);
struct array_file netcdf_variable(const struct netcdf *netcdf, int variable);

#endif
