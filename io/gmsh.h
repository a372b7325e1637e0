#ifndef IO_GMSH_H
#define IO_GMSH_H

#include "support/mesh.h"

/* A prepared mesh from a Gmsh file of version 2.2 or 4.1, text or binary. `place` is where the file is named. */
struct mesh *read_gmsh(struct arena *arena, const char *place, const char *path);

#endif
