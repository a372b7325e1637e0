#include "io/meshes/mesh_read.h"

#include "support/files.h"

#include <errno.h>
#include <string.h>

int add_wall_group(struct arena *arena, struct mesh *mesh, const char *name, size_t length) {
  APPEND(arena, mesh->groups, arena_string(arena, name, length));
  return mesh->groups.count - 1;
}

struct mesh *read_mesh(struct arena *arena, const char *place, const char *path, bool on_sphere) {
  struct arena *scratch = arena_child(arena);
  size_t length = 0;
  char *bytes = read_file(scratch, path, (size_t)1 << 33, &length);
  if (!bytes) fail(arena->error, FAULT_INPUT, "%scannot read %s: %s", place, path, strerror(errno));
  struct mesh *mesh = NEW(arena, struct mesh, 1);
  mesh->path = path;
  APPEND(arena, mesh->groups, "unnamed");
  if (!strncmp(bytes, "CDF", 3) || !strncmp(bytes, "\x89HDF", 4)) parse_ugrid(arena, scratch, mesh, on_sphere);
  else parse_gmsh(arena, scratch, mesh, bytes, length, on_sphere);
  arena_clear(scratch);
  return mesh;
}
