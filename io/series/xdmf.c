/* XDMF, which tells ParaView where a series' points lie. Variables at different locations get grids of their own. */
#include "io/arrays/shape.h"
#include "io/files/growing.h"
#include "io/files/safety.h"
#include "io/series/series.h"

#include <inttypes.h>
#include <string.h>

struct xdmf {
  struct growing *file;
  struct series_header header;
  const char *series; /* its name, made safe for XML */
  int frames;
};

const char *xdmf_path(struct arena *arena, const char *series_path) {
  return format(arena, "%.*s.xdmf", (int)(strrchr(series_path, '.') - series_path), series_path);
}

static const char *safe_for_xml(struct arena *arena, const char *name) {
  struct text safe = text_new(arena);
  for (const char *c = name; *c; c++) text_print(&safe, strchr("<>&\"'", *c) ? "&#%d;" : "%c", *c);
  return safe.chars;
}

void xdmf_redirect(struct arena *scratch, const char *from, const char *to, const char *series_path, const char *name) {
  const char *old = format(scratch, ">%s:/", safe_for_xml(scratch, name_in_folder(series_path))),
             *new = format(scratch, ">%s:/", safe_for_xml(scratch, name));
  size_t length = 0;
  const char *text = read_file(scratch, from, SIZE_MAX, &length), *rest = text;
  if (!text) cannot_write(scratch, from);
  struct draft *draft = draft_open(scratch, to);
  for (const char *found; (found = memmem(rest, text + length - rest, old, strlen(old))); rest = found + strlen(old)) {
    fwrite(rest, 1, found - rest, draft->file);
    fputs(new, draft->file);
  }
  fwrite(rest, 1, text + length - rest, draft->file);
  draft_commit(draft, true);
}

struct xdmf *xdmf_create(struct arena *arena, const char *series_path, const struct series_header *header) {
  const char *name = safe_for_xml(arena, name_in_folder(series_path));
  struct growing *file = growing_open(arena, xdmf_path(arena, series_path), 0, "</Grid></Domain></Xdmf>\n");
  growing_add(file, XDMF_START "GridType=\"Collection\" CollectionType=\"Temporal\">\n");
  return arena_copy(arena, &(struct xdmf){file, *header, name, 0}, sizeof(struct xdmf));
}

static bool share_a_grid(const struct output_variable *a, const struct output_variable *b) {
  for (int axis = 0; axis < AXES; axis++)
    if (a->space[axis].offset != b->space[axis].offset || a->space[axis].count != b->space[axis].count) return false;
  return true;
}

int xdmf_grid_of(const struct series_header *header, int variable) {
  int first = 0;
  while (!share_a_grid(&header->variables[first], &header->variables[variable])) first++;
  return first;
}

/* Of a variable's points, or of its cells' corners. VTK reads the cells of a surface only if that has two dimensions.
 */
static const char *sizes_of(struct arena *arena, const struct output_variable *variable, bool of_corners) {
  struct text sizes = text_new(arena);
  for (int axis = AXES - 1; axis >= 0; axis--)
    if (!has_corners(variable) || spanned_axes(variable) >> axis & 1)
      text_print(&sizes, "%s%" PRId64, sizes.length ? " " : "", variable->space[axis].count + of_corners);
  return sizes.chars;
}

static void print_attribute(struct text *text, const struct xdmf *xdmf, const struct output_variable *variable) {
  int rank = xdmf->header.dimensions - variable->fewer + 1;
  struct text sizes = text_new(text->arena);
  for (int axis = rank - 2; axis >= 0; axis--) text_print(&sizes, " %" PRId64, variable->axes[axis].count);
  text_print(text, " <Attribute Name=\"%s\" Center=\"%s\"><DataItem ItemType=\"HyperSlab\" Dimensions=\"%s\">\n",
             variable->name, has_corners(variable) ? "Cell" : "Node", sizes_of(text->arena, variable, false));
  text_print(text, "  <DataItem Dimensions=\"3 %d\" NumberType=\"Int\">%d%.*s%.*s 1%s</DataItem>\n", rank, xdmf->frames,
             2 * (rank - 1), " 0 0 0", 2 * rank, " 1 1 1 1", sizes.chars);
  text_print(text,
             "  <DataItem Dimensions=\"%d%s\" NumberType=\"Float\" Precision=\"%d\" Format=\"HDF\">%s:/%s</DataItem>\n "
             "</DataItem></Attribute>\n",
             xdmf->frames + 1, sizes.chars, xdmf->header.single ? 4 : 8, xdmf->series, variable->name);
}

static void print_topology(struct text *text, const char *type, int64_t x, int64_t y, int64_t z) {
  text_print(text, " <Topology TopologyType=\"%s\" Dimensions=\"%" PRId64 " %" PRId64 " %" PRId64 "\"/>\n", type, z, y,
             x);
}

/* The values lie in cells, so that a ring closes and a sphere has no holes. */
static void print_corners(struct text *text, const struct xdmf *xdmf, const struct output_variable *first) {
  struct box box = corner_box(first);
  text_print(text, " <Topology TopologyType=\"%dDSMesh\" Dimensions=\"%s\"/>\n",
             __builtin_popcount(spanned_axes(first)), sizes_of(text->arena, first, true));
  text_print(text,
             " <Geometry GeometryType=\"XYZ\"><DataItem Dimensions=\"%" PRId64 " 3\" Precision=\"8\" "
             "Format=\"HDF\">%s:/" CORNERS_GROUP "/%s</DataItem></Geometry>\n",
             box_volume(&box), xdmf->series, first->name);
}

static void print_lines(struct text *text, const struct xdmf *xdmf, const struct output_axis *space) {
  print_topology(text, "3DRectMesh", space[0].count, space[1].count, space[2].count);
  text_print(text, " <Geometry GeometryType=\"VXVYVZ\">\n");
  for (const struct output_axis *axis = space; axis < space + AXES; axis++) {
    text_print(text, "  <DataItem Dimensions=\"%" PRId64 "\" Precision=\"8\"", axis->count);
    if (axis->count == 1) text_print(text, ">%.17g</DataItem>\n", axis_position(axis, 0));
    else
      text_print(text, " Format=\"HDF\">%s:/%s</DataItem>\n", xdmf->series,
                 unused_name(text->arena, &xdmf->header, axis->name));
  }
  text_print(text, " </Geometry>\n");
}

static void print_spacings(struct text *text, const struct output_axis *space) {
  print_topology(text, "3DCoRectMesh", space[0].count, space[1].count, space[2].count);
  text_print(text,
             " <Geometry GeometryType=\"ORIGIN_DXDYDZ\">\n  <DataItem Dimensions=\"3\" Precision=\"8\">%.17g %.17g "
             "%.17g</DataItem>\n",
             axis_position(&space[2], 0), axis_position(&space[1], 0), axis_position(&space[0], 0));
  text_print(text, "  <DataItem Dimensions=\"3\" Precision=\"8\">%.17g %.17g %.17g</DataItem>\n </Geometry>\n",
             space[2].spacing, space[1].spacing, space[0].spacing);
}

static void print_grid(struct text *text, const struct xdmf *xdmf, const struct output_variable *first, double time) {
  const struct output_axis *space = first->space;
  text_print(text, "<Grid Name=\"%s\"><Time Value=\"%.17g\"/>\n", first->name, time);
  if (has_corners(first)) print_corners(text, xdmf, first);
  else if (space[0].line || space[1].line || space[2].line) print_lines(text, xdmf, space);
  else print_spacings(text, space);
  for (const struct output_variable *variable = first; variable < xdmf->header.variables + xdmf->header.count;
       variable++)
    if (share_a_grid(first, variable)) print_attribute(text, xdmf, variable);
  text_print(text, "</Grid>\n");
}

const int *xdmf_topology(struct arena *arena, const struct mesh *mesh) {
  enum { POLYGON = 3 };
  int *numbers = NEW(arena, int, xdmf_topology_size(mesh)), *next = numbers;
  for (const struct mesh_cell *cell = mesh->cells.at; cell < mesh->cells.at + mesh->cells.count; cell++) {
    *next++ = POLYGON;
    *next++ = cell->count;
    for (int i = 0; i < cell->count; i++) *next++ = corner_of(mesh, cell, i)->node;
  }
  return numbers;
}

/* Each level of a variable is an attribute of the plane mesh. */
static void print_level(struct text *text, const struct xdmf *xdmf, const char *name, int64_t level) {
  int cells = xdmf->header.mesh->cells.count;
  bool layered = xdmf->header.dimensions == 2;
  const char *index = layered ? format(text->arena, " %" PRId64, level) : "",
             *levels = layered ? format(text->arena, " %" PRId64, xdmf->header.variables->axes[1].count) : "",
             *one = layered ? " 1" : "";
  text_print(text, " <Attribute Name=\"%s%s\" Center=\"Cell\"><DataItem ItemType=\"HyperSlab\" Dimensions=\"%d\">\n",
             name, index, cells);
  text_print(text, "  <DataItem Dimensions=\"3 %d\" NumberType=\"Int\">%d%s 0 1%s 1 1%s %d</DataItem>\n", 2 + layered,
             xdmf->frames, index, one, one, cells);
  text_print(text,
             "  <DataItem Dimensions=\"%d%s %d\" NumberType=\"Float\" Precision=\"%d\" "
             "Format=\"HDF\">%s:/%s</DataItem>\n </DataItem></Attribute>\n",
             xdmf->frames + 1, levels, cells, xdmf->header.single ? 4 : 8, xdmf->series, name);
}

static void print_mesh(struct text *text, const struct xdmf *xdmf, double time) {
  const struct mesh *mesh = xdmf->header.mesh;
  text_print(text, "<Grid Name=\"mesh\"><Time Value=\"%.17g\"/>\n", time);
  text_print(text,
             " <Topology TopologyType=\"Mixed\" NumberOfElements=\"%d\"><DataItem Dimensions=\"%d\" NumberType=\"Int\" "
             "Format=\"HDF\">%s:/mesh-cells</DataItem></Topology>\n",
             mesh->cells.count, xdmf_topology_size(mesh), xdmf->series);
  text_print(text,
             " <Geometry GeometryType=\"%s\"><DataItem Dimensions=\"%d %d\" Precision=\"8\" "
             "Format=\"HDF\">%s:/mesh-nodes</DataItem></Geometry>\n",
             is_sphere(mesh) ? "XYZ" : "XY", mesh->nodes.count, 2 + is_sphere(mesh), xdmf->series);
  for (int i = 0; i < xdmf->header.count; i++)
    for (int64_t level = 0; level < xdmf->header.variables[i].axes[1].count; level++)
      print_level(text, xdmf, xdmf->header.variables[i].name, level);
  text_print(text, "</Grid>\n");
}

static void add_frame(struct xdmf *xdmf, struct arena *scratch, double time) {
  struct text grids = text_new(scratch);
  int count = 0;
  if (xdmf->header.mesh) print_mesh(&grids, xdmf, time);
  for (int i = 0; i < xdmf->header.count && !xdmf->header.mesh; i++) {
    int earlier = xdmf_grid_of(&xdmf->header, i);
    if (earlier == i) print_grid(&grids, xdmf, &xdmf->header.variables[i], time);
    count += earlier == i;
  }
  growing_add(xdmf->file, count < 2 ? grids.chars
                                    : format(scratch,
                                             "<Grid Name=\"frame\" GridType=\"Collection\" "
                                             "CollectionType=\"Spatial\"><Time Value=\"%.17g\"/>\n%s</Grid>\n",
                                             time, grids.chars));
  xdmf->frames++;
}

void xdmf_extend(struct xdmf *xdmf, struct arena *scratch, const double *times, int count) {
  for (struct arena *one = arena_child(scratch); xdmf->frames < count; arena_clear(one))
    add_frame(xdmf, one, times[xdmf->frames]);
}
