/* Meshes in NetCDF, by the UGRID conventions. The file is opened from memory, since NetCDF takes some names for URLs.
 */
#include "config.h"
#include "io/mesh_read.h"

#ifdef HAVE_NETCDF
#include <math.h>
#include <netcdf.h>
#include <netcdf_mem.h>
#include <string.h>

enum { MOST_CORNERS = 32, MOST_NUMBERS = 1 << 28, MOST_COMPRESSION = 2000 };

struct ugrid {
  struct arena *arena, *scratch;
  struct mesh *mesh;
  size_t length;
  int file, variables, topology;
};

/* A variable of one or two dimensions. */
struct array {
  int variable, second_dimension;
  size_t rows, columns;
  double *numbers;
};

static _Noreturn void refuse(const struct ugrid *ugrid, const char *cause) {
  fail(ugrid->arena->error, FAULT_INPUT, "%s: %s", ugrid->mesh->path, cause);
}

static void check(const struct ugrid *ugrid, int status) {
  if (status) refuse(ugrid, format(ugrid->scratch, "it is damaged or cut short; NetCDF says: %s", nc_strerror(status)));
}

/* Empty if it is absent. */
static const char *text_attribute(const struct ugrid *ugrid, int variable, const char *name) {
  nc_type type = NC_NAT;
  size_t length = 0;
  if (nc_inq_att(ugrid->file, variable, name, &type, &length)) return "";
  char *text = NULL, copy[4096] = "";
  if (type == NC_CHAR && length < sizeof copy) check(ugrid, nc_get_att_text(ugrid->file, variable, name, copy));
  if (type == NC_STRING && length == 1 && !nc_get_att_string(ugrid->file, variable, name, &text) && text) {
    strncpy(copy, text, sizeof copy - 1);
    nc_free_string(1, &text);
  }
  return format(ugrid->scratch, "%s", copy);
}

static double number_attribute(const struct ugrid *ugrid, int variable, const char *name, size_t index,
                               double otherwise) {
  size_t length = 0;
  if (nc_inq_attlen(ugrid->file, variable, name, &length) || index >= length) return otherwise;
  double *numbers = NEW(ugrid->scratch, double, length);
  return nc_get_att_double(ugrid->file, variable, name, numbers) ? otherwise : numbers[index];
}

static const char *next_word(const struct ugrid *ugrid, const char **words) {
  const char *start = *words + strspn(*words, " ");
  *words = start + strcspn(start, " ");
  return arena_string(ugrid->scratch, start, *words - start);
}

static struct array read_array(const struct ugrid *ugrid, int variable) {
  int rank = 0, dimensions[2] = {-1, -1};
  struct array array = {variable, .columns = 1};
  check(ugrid, nc_inq_varndims(ugrid->file, variable, &rank));
  if (rank < 1 || rank > 2) refuse(ugrid, "a mesh's variables have one or two dimensions");
  check(ugrid, nc_inq_vardimid(ugrid->file, variable, dimensions));
  for (int i = 0; i < rank; i++)
    check(ugrid, nc_inq_dimlen(ugrid->file, dimensions[i], i ? &array.columns : &array.rows));
  if ((double)array.rows * (double)array.columns > fmin(MOST_NUMBERS, MOST_COMPRESSION * (double)ugrid->length))
    refuse(ugrid,
           format(ugrid->scratch, "a count of %zu by %zu is more than the file holds", array.rows, array.columns));
  array.second_dimension = dimensions[1];
  array.numbers = NEW(ugrid->scratch, double, array.rows *array.columns);
  check(ugrid, nc_get_var_double(ugrid->file, variable, array.numbers));
  return array;
}

/* The variable that is next in one of the topology's attributes. */
static struct array named_array(const struct ugrid *ugrid, const char *attribute, int index) {
  const char *words = text_attribute(ugrid, ugrid->topology, attribute), *name = "";
  for (int i = 0; i <= index; i++) name = next_word(ugrid, &words);
  int variable = 0;
  if (nc_inq_varid(ugrid->file, name, &variable))
    refuse(ugrid, format(ugrid->scratch, "the mesh's %s names the variable '%s', which is missing", attribute, name));
  return read_array(ugrid, variable);
}

static void read_nodes(const struct ugrid *ugrid) {
  struct array x = named_array(ugrid, "node_coordinates", 0), y = named_array(ugrid, "node_coordinates", 1);
  if (x.rows != y.rows || x.columns != 1 || y.columns != 1)
    refuse(ugrid, "the nodes' x and y are not two lists of one length");
  if (!strncmp(text_attribute(ugrid, x.variable, "units"), "degree", strlen("degree")))
    refuse(ugrid, "the nodes are in degrees; a mesh lies in a plane, so project them");
  for (size_t i = 0; i < x.rows; i++)
    APPEND(ugrid->arena, ugrid->mesh->nodes, (struct vector2){x.numbers[i], y.numbers[i]});
}

static int node_of(const struct ugrid *ugrid, double number, double first, const char *owner, size_t index) {
  if (!(number >= first && number - first < ugrid->mesh->nodes.count))
    refuse(ugrid,
           format(ugrid->scratch, "%s %.17g uses node %.17g, which is missing", owner, (double)index + first, number));
  return (int)(number - first);
}

static void read_faces(const struct ugrid *ugrid) {
  struct mesh *mesh = ugrid->mesh;
  struct array faces = named_array(ugrid, "face_node_connectivity", 0);
  double first = number_attribute(ugrid, faces.variable, "start_index", 0, 0) == 1,
         fill = number_attribute(ugrid, faces.variable, "_FillValue", 0, NC_FILL_INT);
  int dimension = -1;
  bool transposed = !nc_inq_dimid(ugrid->file, text_attribute(ugrid, ugrid->topology, "face_dimension"), &dimension) &&
                    dimension == faces.second_dimension;
  size_t count = transposed ? faces.columns : faces.rows, corners = transposed ? faces.rows : faces.columns;
  for (size_t face = 0; face < count; face++) {
    struct mesh_cell cell = {.label = (int64_t)face + (int)first, .first = mesh->corners.count};
    for (size_t i = 0; i < corners; i++, cell.count++) {
      double number = faces.numbers[transposed ? i * count + face : face * corners + i];
      if (number == fill || isnan(number)) break;
      APPEND(ugrid->arena, mesh->corners, (struct mesh_corner){.node = node_of(ugrid, number, first, "element", face)});
    }
    if (cell.count < 3 || cell.count > MOST_CORNERS)
      refuse(ugrid, format(ugrid->scratch, "element %d has %d corners, not 3 to %d", (int)cell.label, cell.count,
                           MOST_CORNERS));
    APPEND(ugrid->arena, mesh->cells, cell);
  }
}

/* Walls are named by a variable on the boundary whose flags have meanings. */
static void read_walls(const struct ugrid *ugrid, int variable) {
  const char *names = text_attribute(ugrid, variable, "flag_meanings");
  if (!*names || strcmp(text_attribute(ugrid, variable, "location"), "boundary") != 0) return;
  struct array flags = read_array(ugrid, variable), ends = named_array(ugrid, "boundary_node_connectivity", 0);
  if (ends.columns != 2 || flags.columns != 1 || flags.rows != ends.rows)
    refuse(ugrid, "each boundary needs two nodes and one flag");
  double first = number_attribute(ugrid, ends.variable, "start_index", 0, 0) == 1;
  const char *name = next_word(ugrid, &names);
  for (size_t index = 0; *name; index++, name = next_word(ugrid, &names)) {
    double flag = number_attribute(ugrid, variable, "flag_values", index, NAN);
    struct mesh_line line = {.group = add_wall_group(ugrid->arena, ugrid->mesh, name, strlen(name))};
    for (size_t i = 0; i < flags.rows; i++) {
      if (flags.numbers[i] != flag) continue;
      for (int end = 0; end < 2; end++)
        line.nodes[end] = node_of(ugrid, ends.numbers[2 * i + end], first, "boundary", i);
      APPEND(ugrid->arena, ugrid->mesh->lines, line);
    }
  }
}

static bool is_plane_topology(const struct ugrid *ugrid, int variable) {
  return !strcmp(text_attribute(ugrid, variable, "cf_role"), "mesh_topology") &&
         number_attribute(ugrid, variable, "topology_dimension", 0, 2) == 2;
}

static void close_file(void *ugrid) { nc_close(((struct ugrid *)ugrid)->file); }

void parse_ugrid(struct arena *arena, struct arena *scratch, struct mesh *mesh, char *bytes, size_t length) {
  struct ugrid *ugrid = arena_copy(scratch, &(struct ugrid){arena, scratch, mesh, .length = length}, sizeof *ugrid);
  check(ugrid, nc_open_mem("mesh", NC_NOWRITE, length, bytes, &ugrid->file));
  arena_defer(scratch, close_file, ugrid);
  check(ugrid, nc_inq_nvars(ugrid->file, &ugrid->variables));
  while (ugrid->topology < ugrid->variables && !is_plane_topology(ugrid, ugrid->topology)) ugrid->topology++;
  if (ugrid->topology == ugrid->variables)
    refuse(ugrid, "it holds no UGRID mesh: no variable has the cf_role mesh_topology and two dimensions");
  read_nodes(ugrid);
  read_faces(ugrid);
  for (int variable = 0; variable < ugrid->variables; variable++) read_walls(ugrid, variable);
}

#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

void parse_ugrid(struct arena *arena, struct arena *scratch, struct mesh *mesh, char *bytes, size_t length) {
  fail(arena->error, FAULT_MACHINE, "cannot read %s: this stpipe was built without NetCDF", mesh->path);
}

#endif
