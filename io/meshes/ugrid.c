/* Meshes in NetCDF, by the UGRID conventions. */
#include "config.h"
#include "io/meshes/mesh_read.h"

#ifdef HAVE_NETCDF
#include "io/arrays/cf.h"
#include "io/arrays/netcdf_read.h"

#include <math.h>
#include <string.h>

enum { MOST_CORNERS = 32, MOST_NUMBERS = 1 << 28, MOST_COMPRESSION = 2000, MOST_COORDINATES = 8 };

struct ugrid {
  struct arena *arena, *scratch;
  struct mesh *mesh;
  const struct netcdf *file;
  struct array_file topology;
  bool on_sphere;
};

/* A variable of one or two dimensions, as it is stored. */
struct array {
  struct array_file variable;
  size_t rows, columns;
  double *numbers;
};

static _Noreturn void refuse(const struct ugrid *ugrid, const char *cause) {
  fail(ugrid->arena->error, FAULT_INPUT, "%s: %s", ugrid->mesh->path, cause);
}

static double number_attribute(const struct array_file *variable, const char *name, int index, double otherwise) {
  struct attribute attribute = read_attribute(variable, name);
  return index < attribute.count ? attribute.numbers[index] : otherwise;
}

static struct array read_array(const struct ugrid *ugrid, struct array_file variable) {
  if (variable.rank < 1 || variable.rank > 2 || !variable.kind)
    refuse(ugrid, "a mesh's variables are numbers in one or two dimensions");
  struct array array = {variable, variable.shape[0], variable.rank == 2 ? variable.shape[1] : 1, NULL};
  if ((double)array.rows * (double)array.columns > fmin(MOST_NUMBERS, MOST_COMPRESSION * (double)ugrid->file->length))
    refuse(ugrid,
           format(ugrid->scratch, "a count of %zu by %zu is more than the file holds", array.rows, array.columns));
  array.numbers = NEW(ugrid->scratch, double, array.rows *array.columns);
  variable.read(&variable, (int64_t[2]){0}, variable.shape, array.numbers);
  return array;
}

/* The variable that is next in `words`, which are the rest of one of the topology's attributes. */
static struct array_file next_variable(const struct ugrid *ugrid, const char *attribute, const char **words) {
  const char *name = next_word(ugrid->scratch, words);
  struct array_file variable;
  if (!open_neighbour(&ugrid->topology, name, &variable))
    refuse(ugrid, format(ugrid->scratch, "the mesh's %s names the variable '%s', which is missing", attribute, name));
  return variable;
}

static struct array named_array(const struct ugrid *ugrid, const char *attribute) {
  const char *words = read_attribute(&ugrid->topology, attribute).text;
  return read_array(ugrid, next_variable(ugrid, attribute, &words));
}

/* The list may also hold heights, and longitudes and latitudes beside a projection. Those that say which they are
 * take their places first, and the others follow in their order. */
static void find_plane(const struct ugrid *ugrid, struct array_file plane[2]) {
  const char *words = read_attribute(&ugrid->topology, "node_coordinates").text, *on_globe = NULL;
  struct array_file unmarked[MOST_COORDINATES];
  int count = 0;
  for (int i = 0; i < 2 || (i < MOST_COORDINATES && words[strspn(words, " ")]); i++) {
    struct array_file variable = next_variable(ugrid, "node_coordinates", &words);
    enum role role = coordinate_role(&variable);
    if (is_longitude_or_latitude(&variable)) on_globe = variable.name;
    else if (role <= ROLE_Y && !plane[role].name) plane[role] = variable;
    else if (role != ROLE_Z || i < 2) unmarked[count++] = variable;
  }
  for (int axis = 0, next = 0; axis < 2; axis++) {
    if (plane[axis].name) continue;
    if (on_globe)
      refuse(ugrid,
             format(ugrid->scratch,
                    "the nodes are given by longitude and latitude, as '%s' shows; give `mesh.radius` for a sphere, or "
                    "project them",
                    on_globe));
    if (next == count) refuse(ugrid, "the mesh's node_coordinates do not name both an x and a y");
    plane[axis] = unmarked[next++];
  }
}

/* A longitude and a latitude, if the list has them. Otherwise its first three are a point in space, or its two are
 * those angles. Returns their count. */
static int find_sphere(const struct ugrid *ugrid, struct array_file found[3]) {
  const char *words = read_attribute(&ugrid->topology, "node_coordinates").text;
  struct array_file angles[2] = {{0}};
  int count = 0;
  for (int i = 0; i < 2 || (i < MOST_COORDINATES && words[strspn(words, " ")]); i++) {
    struct array_file variable = next_variable(ugrid, "node_coordinates", &words);
    enum role role = coordinate_role(&variable);
    if (is_longitude_or_latitude(&variable))
      angles[role <= ROLE_Y ? role == ROLE_Y : angles[0].name != NULL] = variable;
    if (count < 3) found[count++] = variable;
  }
  if (!angles[0].name || !angles[1].name) return count;
  memcpy(found, angles, sizeof angles);
  return 2;
}

static struct array read_coordinate(const struct ugrid *ugrid, struct array_file variable) {
  struct array array = read_array(ugrid, variable);
  struct cf_coding coding = read_coding(&variable);
  bool in_radians = ugrid->on_sphere && !strncmp(read_attribute(&variable, "units").text, "rad", 3);
  for (size_t i = 0; i < array.rows; i++) {
    array.numbers[i] = unpack(&coding, array.numbers[i]) / (in_radians ? DEGREE : 1);
    if (isnan(array.numbers[i]))
      refuse(ugrid, format(ugrid->scratch, "node %zu, counted from 0, has a fill value for its position", i));
  }
  return array;
}

static void read_nodes(const struct ugrid *ugrid) {
  struct array_file found[3] = {{0}};
  struct array lists[3] = {0};
  int count = 2;
  if (ugrid->on_sphere) count = find_sphere(ugrid, found);
  else find_plane(ugrid, found);
  for (int axis = 0; axis < count; axis++) {
    lists[axis] = read_coordinate(ugrid, found[axis]);
    if (lists[axis].rows != lists[0].rows || lists[axis].columns != 1)
      refuse(ugrid, "the nodes' x and y are not two lists of one length");
  }
  for (size_t i = 0; i < lists[0].rows; i++) {
    APPEND(ugrid->arena, ugrid->mesh->nodes, (struct vector2){lists[0].numbers[i], lists[1].numbers[i]});
    if (count == 3) APPEND(ugrid->arena, ugrid->mesh->heights, lists[2].numbers[i]);
  }
}

static int node_of(const struct ugrid *ugrid, double number, double first, const char *owner, size_t index) {
  if (!(number >= first && number - first < ugrid->mesh->nodes.count))
    refuse(ugrid,
           format(ugrid->scratch, "%s %.17g uses node %.17g, which is missing", owner, (double)index + first, number));
  return (int)(number - first);
}

static void read_faces(const struct ugrid *ugrid) {
  struct mesh *mesh = ugrid->mesh;
  struct array faces = named_array(ugrid, "face_node_connectivity");
  struct cf_coding coding = read_coding(&faces.variable);
  double first = number_attribute(&faces.variable, "start_index", 0, 0) == 1;
  bool transposed = faces.variable.rank == 2 &&
                    !strcmp(faces.variable.dimensions[1], read_attribute(&ugrid->topology, "face_dimension").text);
  size_t count = transposed ? faces.columns : faces.rows, corners = transposed ? faces.rows : faces.columns;
  for (size_t face = 0; face < count; face++) {
    struct mesh_cell cell = {.label = (int64_t)face + (int)first, .first = mesh->corners.count};
    for (size_t i = 0; i < corners; i++, cell.count++) {
      double number = unpack(&coding, faces.numbers[transposed ? i * count + face : face * corners + i]);
      if (isnan(number)) break;
      APPEND(ugrid->arena, mesh->corners, (struct mesh_corner){.node = node_of(ugrid, number, first, "element", face)});
    }
    if (cell.count < 3 || cell.count > MOST_CORNERS)
      refuse(ugrid, format(ugrid->scratch, "element %d has %d corners, not 3 to %d", (int)cell.label, cell.count,
                           MOST_CORNERS));
    APPEND(ugrid->arena, mesh->cells, cell);
  }
}

/* Walls are named by a variable on the boundary whose flags have meanings. */
static void read_walls(const struct ugrid *ugrid, struct array_file variable) {
  const char *names = read_attribute(&variable, "flag_meanings").text;
  if (!*names || strcmp(read_attribute(&variable, "location").text, "boundary") != 0) return;
  struct array flags = read_array(ugrid, variable), ends = named_array(ugrid, "boundary_node_connectivity");
  if (ends.columns != 2 || flags.columns != 1 || flags.rows != ends.rows)
    refuse(ugrid, "each boundary needs two nodes and one flag");
  double first = number_attribute(&ends.variable, "start_index", 0, 0) == 1;
  const char *name = next_word(ugrid->scratch, &names);
  for (int index = 0; *name; index++, name = next_word(ugrid->scratch, &names)) {
    double flag = number_attribute(&variable, "flag_values", index, NAN);
    struct mesh_line line = {.group = add_wall_group(ugrid->arena, ugrid->mesh, name, strlen(name))};
    for (size_t i = 0; i < flags.rows; i++) {
      if (flags.numbers[i] != flag) continue;
      for (int end = 0; end < 2; end++)
        line.nodes[end] = node_of(ugrid, ends.numbers[2 * i + end], first, "boundary", i);
      APPEND(ugrid->arena, ugrid->mesh->lines, line);
    }
  }
}

static struct array_file find_topology(const struct ugrid *ugrid) {
  for (int id = 0; id < ugrid->file->variables; id++) {
    struct array_file variable = netcdf_variable(ugrid->file, id);
    if (!strcmp(read_attribute(&variable, "cf_role").text, "mesh_topology") &&
        number_attribute(&variable, "topology_dimension", 0, 2) == 2)
      return variable;
  }
  refuse(ugrid, "it holds no UGRID mesh: no variable has the cf_role mesh_topology and two dimensions");
}

void parse_ugrid(struct arena *arena, struct arena *scratch, struct mesh *mesh, bool on_sphere) {
  struct ugrid ugrid = {arena, scratch, mesh, open_netcdf(scratch, "", mesh->path), .on_sphere = on_sphere};
  ugrid.topology = find_topology(&ugrid);
  read_nodes(&ugrid);
  read_faces(&ugrid);
  for (int id = 0; id < ugrid.file->variables; id++) read_walls(&ugrid, netcdf_variable(ugrid.file, id));
}

#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

void parse_ugrid(struct arena *arena, struct arena *scratch, struct mesh *mesh, bool on_sphere) {
  fail(arena->error, FAULT_MACHINE, "cannot read %s: this stpipe was built without NetCDF", mesh->path);
}

#endif
