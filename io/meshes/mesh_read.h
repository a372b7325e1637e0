#ifndef IO_MESHES_MESH_READ_H
#define IO_MESHES_MESH_READ_H

#include "support/mesh.h"

/* What a file of either kind says, for mesh_prepare. `place` is where the file is named. */
struct mesh *read_mesh(struct arena *arena, const char *place, const char *path, bool on_sphere);

/* Adds a group of walls, and returns its number. */
int add_wall_group(struct arena *arena, struct mesh *mesh, const char *name, size_t length);

/* gmsh.c and ugrid.c. They fill in the nodes, cells, corners, lines, groups and copies. The bytes are terminated. */
void parse_gmsh(struct arena *arena, struct arena *scratch, struct mesh *mesh, const char *bytes, size_t length,
                bool on_sphere);
void parse_ugrid(struct arena *arena, struct arena *scratch, struct mesh *mesh, bool on_sphere);

#endif
