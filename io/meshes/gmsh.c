/* Gmsh's formats 2.2 and 4.1, as text or binary. */
#include "io/meshes/mesh_read.h"
#include "support/hash.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { POINT = 1, LINE, MOST_CORNERS = 4 };

/* By Gmsh's type. Those of higher orders list their corners first. */
static const struct {
  int corners, nodes;
} elements[] = {
    [15] = {1, 1}, [1] = {2, 2},   [8] = {2, 3},  [26] = {2, 4},  {2, 5},         {2, 6},         [62] = {2, 7},
    {2, 8},        {2, 9},         {2, 10},       {2, 11},        [2] = {3, 3},   [9] = {3, 6},   [20] = {3, 9},
    {3, 10},       {3, 12},        {3, 15},       {3, 15},        {3, 21},        [42] = {3, 28}, {3, 36},
    {3, 45},       {3, 55},        {3, 66},       [52] = {3, 18}, {3, 21},        {3, 24},        {3, 27},
    {3, 30},       [3] = {4, 4},   [10] = {4, 9}, [16] = {4, 8},  [36] = {4, 16}, {4, 25},        {4, 36},
    {4, 12},       {4, 16},        {4, 20},       [47] = {4, 49}, {4, 64},        {4, 81},        {4, 100},
    {4, 121},      [57] = {4, 24}, {4, 28},       {4, 32},        {4, 36},        {4, 40}};

static int corners_of(int64_t type) { return type > 0 && type < COUNT_OF(elements) ? elements[type].corners : 0; }

struct reader {
  struct arena *arena, *scratch;
  struct mesh *mesh;
  const char *start, *at, *end;
  bool binary, modern, on_sphere;
  struct table nodes;  /* by tag: the index */
  struct table groups; /* by the tag of a physical curve */
  struct table curves; /* by the tag of a curve: its entry in `memberships` */
  LIST(int_list) memberships;
  double height;
};

static _Noreturn void refuse(const struct reader *reader, const char *cause) {
  int64_t line = 1;
  for (const char *c = reader->start; c < reader->at; c++) line += *c == '\n' || (*c == '\r' && c[1] != '\n');
  if (reader->binary)
    fail(reader->arena->error, FAULT_INPUT, "%s: at byte %td: %s", reader->mesh->path, reader->at - reader->start,
         cause);
  fail(reader->arena->error, FAULT_INPUT, "%s:%" PRId64 ": %s", reader->mesh->path, line, cause);
}

static void skip_space(struct reader *reader) {
  while (isspace((unsigned char)*reader->at)) reader->at++;
}

/* Returns whether the text comes next, and if so passes it. */
static bool accept(struct reader *reader, const char *text) {
  skip_space(reader);
  bool found = !strncmp(reader->at, text, strlen(text));
  reader->at += found ? strlen(text) : 0;
  return found;
}

static void skip_past(struct reader *reader, const char *text) {
  const char *found = memmem(reader->at, reader->end - reader->at, text, strlen(text));
  if (!found) refuse(reader, "the file is cut short");
  reader->at = found + strlen(text);
}

static void skip_line(struct reader *reader) {
  reader->at += strcspn(reader->at, "\r\n");
  skip_past(reader, reader->at[0] == '\r' && reader->at[1] != '\n' ? "\r" : "\n");
}

static double written_number(struct reader *reader) {
  const char *after = NULL;
  skip_space(reader);
  double number = parse_number(reader->at, &after);
  if (after == reader->at) refuse(reader, after == reader->end ? "the file is cut short" : "expected a number");
  reader->at = after;
  return number;
}

static void take_bytes(struct reader *reader, void *value, size_t size) {
  if ((size_t)(reader->end - reader->at) < size) refuse(reader, "the file is cut short");
  memcpy(value, reader->at, size);
  reader->at += size;
}

static double real(struct reader *reader) {
  double number = 0;
  if (reader->binary) take_bytes(reader, &number, sizeof number);
  return reader->binary ? number : written_number(reader);
}

static int64_t written_whole(struct reader *reader) {
  double number = written_number(reader);
  if (number != floor(number) || fabs(number) > 0x1p53) refuse(reader, "expected a whole number");
  return (int64_t)number;
}

static int64_t small(struct reader *reader) {
  int32_t number = 0;
  if (reader->binary) take_bytes(reader, &number, sizeof number);
  return reader->binary ? number : written_whole(reader);
}

/* Tags and counts, which have eight bytes in version 4. */
static int64_t large(struct reader *reader) {
  int64_t number = 0;
  if (!reader->binary || !reader->modern) return small(reader);
  take_bytes(reader, &number, sizeof number);
  return number;
}

static int64_t as_count(const struct reader *reader, int64_t count) {
  if (count < 0 || count > (reader->end - reader->at) / 2 || count > (int64_t)MOST_CORNERS * MOST_MESH_CELLS)
    refuse(reader,
           format(reader->scratch, "the count %" PRId64 " is more than the file holds; it may be cut short", count));
  return count;
}

/* Names, and the counts of version 2, are text even in a binary file. */
static int64_t count_line(struct reader *reader) {
  int64_t count = as_count(reader, written_whole(reader));
  skip_line(reader);
  return count;
}

static void read_format(struct reader *reader) {
  accept(reader, "\xef\xbb\xbf");
  if (!accept(reader, "$MeshFormat"))
    refuse(reader, "this is neither NetCDF nor a Gmsh mesh, which begins with $MeshFormat");
  double version = written_number(reader);
  if (version != 2.2 && version != 4.1)
    refuse(reader, "only versions 2.2 and 4.1 are read; save it with -format msh41");
  bool binary = written_whole(reader), usual = written_whole(reader) == sizeof(double);
  skip_line(reader);
  reader->modern = version > 4;
  reader->binary = binary;
  if (binary && (!usual || small(reader) != 1))
    refuse(reader, "it comes from another kind of machine; save it as text");
  skip_past(reader, "$EndMeshFormat");
}

static int add_group(struct reader *reader, int64_t tag, const char *name, size_t length) {
  int group = add_wall_group(reader->arena, reader->mesh, name, length);
  table_put(&reader->groups, &tag, sizeof tag, group);
  return group;
}

/* A tag is negative where the curve is reversed. */
static int group_of(struct reader *reader, int64_t tag) {
  if (tag < 0) tag = -tag;
  int group = tag ? table_get(&reader->groups, &tag, sizeof tag) : 0;
  if (group >= 0) return group;
  const char *name = format(reader->scratch, "group_%" PRId64, tag);
  return add_group(reader, tag, name, strlen(name));
}

/* Quotes within a name are not escaped, so it ends at the line's last. */
static void read_names(struct reader *reader) {
  for (int64_t left = count_line(reader); left > 0; left--) {
    int64_t dimension = written_whole(reader), tag = written_whole(reader);
    const char *end = accept(reader, "\"") ? memrchr(reader->at, '"', strcspn(reader->at, "\r\n")) : NULL;
    if (!end) refuse(reader, "expected a name in quotes; the file may be cut short");
    if (dimension == 1 && end > reader->at) add_group(reader, tag, reader->at, end - reader->at);
    reader->at = end + 1;
  }
}

/* Returns the first of a counted list of tags, or 0. */
static int64_t first_tag(struct reader *reader, int64_t count) {
  int64_t first = as_count(reader, count) ? small(reader) : 0;
  while (--count > 0) small(reader);
  return first;
}

static void read_curve_groups(struct reader *reader, int64_t curve) {
  int_list groups = {0};
  for (int64_t left = as_count(reader, large(reader)); left > 0; left--) {
    int group = group_of(reader, small(reader));
    APPEND(reader->scratch, groups, group);
  }
  table_put(&reader->curves, &curve, sizeof curve, reader->memberships.count);
  APPEND(reader->scratch, reader->memberships, groups);
}

static void read_entities(struct reader *reader) {
  int64_t counts[4];
  for (int i = 0; i < 4; i++) counts[i] = as_count(reader, large(reader));
  for (int64_t i = 0; i < counts[0] + counts[1]; i++) {
    bool is_curve = i >= counts[0];
    int64_t tag = small(reader);
    for (int number = 0; number < (is_curve ? 6 : 3); number++) real(reader);
    if (is_curve) read_curve_groups(reader, tag);
    first_tag(reader, large(reader)); /* a curve's ends, or a point's groups */
  }
}

static void read_node(struct reader *reader, int64_t tag) {
  double x = real(reader), y = real(reader), z = real(reader);
  if (!reader->mesh->nodes.count) reader->height = z;
  const char *fault = !isfinite(x + y + z) ? "has no finite position"
                      : !reader->on_sphere && fabs(z - reader->height) > 1e-9 * (1 + fabs(x) + fabs(y))
                          ? "has another z than the first; a mesh lies in a plane, or with `mesh.radius` on a sphere"
                      : table_get(&reader->nodes, &tag, sizeof tag) >= 0 ? "comes twice"
                                                                         : NULL;
  if (fault) refuse(reader, format(reader->scratch, "node %" PRId64 " %s", tag, fault));
  table_put(&reader->nodes, &tag, sizeof tag, reader->mesh->nodes.count);
  APPEND(reader->arena, reader->mesh->nodes, (struct vector2){x, y});
  if (reader->on_sphere) APPEND(reader->arena, reader->mesh->heights, z);
}

static int64_t count_blocks(struct reader *reader) {
  int64_t blocks = as_count(reader, large(reader));
  as_count(reader, large(reader));
  large(reader); /* the least and the greatest tag */
  large(reader);
  return blocks;
}

struct block {
  int64_t dimension, entity, kind, count;
};

static struct block read_block(struct reader *reader) {
  int64_t dimension = small(reader), entity = small(reader), kind = small(reader);
  return (struct block){dimension, entity, kind, as_count(reader, large(reader))};
}

static void read_node_blocks(struct reader *reader) {
  for (int64_t left = count_blocks(reader); left > 0; left--) {
    struct block block = read_block(reader);
    int64_t *tags = NEW(reader->scratch, int64_t, block.count);
    for (int64_t i = 0; i < block.count; i++) tags[i] = large(reader);
    for (int64_t i = 0; i < block.count; i++) {
      read_node(reader, tags[i]);
      for (int64_t parameter = 0; block.kind && parameter < block.dimension; parameter++) real(reader);
    }
  }
}

static void read_node_list(struct reader *reader) {
  for (int64_t left = count_line(reader); left > 0; left--) read_node(reader, small(reader));
}

/* Version 2 repeats a cell for each physical group that it is in. */
static void add_cell(struct reader *reader, int64_t tag, const int *nodes, int count) {
  struct mesh *mesh = reader->mesh;
  bool repeats = !reader->modern && mesh->cells.count && mesh->cells.at[mesh->cells.count - 1].count == count;
  for (int i = 0; i < count && repeats; i++)
    repeats = mesh->corners.at[mesh->corners.count - count + i].node == nodes[i];
  if (repeats) return;
  APPEND(reader->arena, mesh->cells, (struct mesh_cell){.label = tag, .first = mesh->corners.count, .count = count});
  for (int i = 0; i < count; i++) APPEND(reader->arena, mesh->corners, (struct mesh_corner){.node = nodes[i]});
}

static void read_element(struct reader *reader, int64_t tag, int64_t kind, int_list groups) {
  int nodes[MOST_CORNERS] = {0}, count = corners_of(kind);
  if (!count)
    refuse(reader, format(reader->scratch,
                          "element %" PRId64 " has the type %" PRId64 "; only triangles and quadrilaterals are read",
                          tag, kind));
  for (int i = 0; i < count; i++) {
    int64_t node = large(reader);
    nodes[i] = table_get(&reader->nodes, &node, sizeof node);
    if (nodes[i] < 0)
      refuse(reader, format(reader->scratch, "element %" PRId64 " uses node %" PRId64 ", which is missing", tag, node));
  }
  for (int i = count; i < elements[kind].nodes; i++) large(reader);
  for (int i = 0; count == LINE && i < groups.count; i++)
    APPEND(reader->arena, reader->mesh->lines, (struct mesh_line){{nodes[0], nodes[1]}, groups.at[i]});
  if (count != LINE && count != POINT) add_cell(reader, tag, nodes, count);
}

static void read_element_blocks(struct reader *reader) {
  for (int64_t left = count_blocks(reader); left > 0; left--) {
    struct block block = read_block(reader);
    int curve = table_get(&reader->curves, &block.entity, sizeof block.entity);
    int_list groups = curve < 0 ? (int_list){0} : reader->memberships.at[curve];
    for (int64_t i = 0; i < block.count; i++) read_element(reader, large(reader), block.kind, groups);
  }
}

/* In binary, a run of elements shares its type and its count of tags. */
static void read_element_list(struct reader *reader) {
  for (int64_t left = count_line(reader); left > 0;) {
    int64_t tag = reader->binary ? 0 : small(reader), kind = small(reader),
            run = reader->binary ? as_count(reader, small(reader)) : 1, tags = small(reader);
    for (; run > 0; run--, left--) {
      if (reader->binary) tag = small(reader);
      int64_t physical = first_tag(reader, tags);
      int group = corners_of(kind) == LINE ? group_of(reader, physical) : 0;
      read_element(reader, tag, kind, (int_list){.at = &group, .count = 1});
    }
  }
}

/* The nodes themselves show how a curve was moved. */
static void skip_transformation(struct reader *reader) {
  enum { MATRIX = 16 };
  int64_t count = reader->modern ? as_count(reader, large(reader)) : accept(reader, "Affine") ? MATRIX : 0;
  while (count-- > 0) real(reader);
}

/* A node that was not saved is in no cell, and so joins nothing. Version 2 has this section as text in any file. */
static void read_periodic(struct reader *reader) {
  bool binary = reader->binary;
  reader->binary &= reader->modern;
  for (int left = (int)as_count(reader, large(reader)); left > 0; left--) {
    int64_t dimension = small(reader);
    first_tag(reader, 2); /* of the entity and its master */
    skip_transformation(reader);
    for (int64_t pairs = as_count(reader, large(reader)); pairs > 0; pairs--) {
      int64_t node = large(reader), master = large(reader);
      struct mesh_copy copy = {dimension ? left : -1, table_get(&reader->nodes, &node, sizeof node),
                               table_get(&reader->nodes, &master, sizeof master)};
      if (dimension < 2 && copy.node >= 0 && copy.master >= 0) APPEND(reader->arena, reader->mesh->copies, copy);
    }
  }
  reader->binary = binary;
}

static void read_section(struct reader *reader) {
  if (!accept(reader, "$")) refuse(reader, "expected a section, which begins with $");
  const char *name = arena_string(reader->scratch, reader->at, strcspn(reader->at, " \t\r\n")),
             *end = format(reader->scratch, "$End%s", name);
  bool nodes = !strcmp(name, "Nodes"), cells = !strcmp(name, "Elements"), periodic = !strcmp(name, "Periodic");
  skip_line(reader);
  if (!strcmp(name, "PhysicalNames")) read_names(reader);
  if (!strcmp(name, "Entities")) read_entities(reader);
  if (!strcmp(name, "PartitionedEntities"))
    refuse(reader, "the mesh is partitioned; save it whole, and stpipe will cut it");
  if (nodes) (reader->modern ? read_node_blocks : read_node_list)(reader);
  if (cells) (reader->modern ? read_element_blocks : read_element_list)(reader);
  if (periodic && !reader->mesh->nodes.count) refuse(reader, "$Periodic must follow $Nodes");
  if (periodic) read_periodic(reader);
  if (!nodes && !cells && !periodic) skip_past(reader, end);
  else if (!accept(reader, end))
    refuse(reader, format(reader->scratch, "expected %s; a count is wrong, or the file is cut short", end));
  skip_space(reader);
}

void parse_gmsh(struct arena *arena, struct arena *scratch, struct mesh *mesh, const char *bytes, size_t length,
                bool on_sphere) {
  struct reader reader = {arena,
                          scratch,
                          mesh,
                          bytes,
                          bytes,
                          bytes + length,
                          .on_sphere = on_sphere,
                          .nodes.arena = scratch,
                          .groups.arena = scratch,
                          .curves.arena = scratch};
  read_format(&reader);
  do read_section(&reader);
  while (reader.at < reader.end);
}
