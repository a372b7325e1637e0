#include "runtime/output/sampling.h"

#include "runtime/output/outputs.h"
#include "runtime/stepping/inputs.h"

#include <inttypes.h>
#include <string.h>

static struct output_axis grid_axis(struct arena *arena, const struct pipeline *pipeline, int location, int axis) {
  struct box box = grid_box(&pipeline->graph->domain, location);
  bool on_vertices = location >> axis & 1, usual = on_vertices == (pipeline->location >> axis & 1);
  if (axis >= pipeline->graph->domain.dimensions) return (struct output_axis){.count = 1, .spacing = 1};
  return (struct output_axis){format(arena, "%c%s", axis_letter(axis),
                                     usual         ? ""
                                     : on_vertices ? "_vertex"
                                                   : "_cell"),
                              box_size(&box, axis), pipeline->lower[axis], on_vertices ? 0 : 0.5,
                              pipeline->spacing[axis]};
}

static double index_at(const struct output_axis *axis, double position) {
  return (position - axis->lower) / axis->spacing - axis->offset;
}

/* A slice is the nearest plane, and the upper of two that are equally near. It keeps its index in its offset. */
static struct output_variable describe_variable(struct arena *arena, const struct pipeline *pipeline,
                                                const struct output *output, const struct variable *variable) {
  struct output_variable described = {.name = variable->name};
  for (int axis = 0, kept = 0; axis < AXES; axis++) {
    struct output_axis *space = &described.space[axis];
    *space = grid_axis(arena, pipeline, variable->location, axis);
    if (slot_lacks(pipeline->graph, variable->slot) >> axis & 1) {
      space->count = 1;
      described.fewer += !output->sliced[axis];
      continue;
    }
    if (!output->sliced[axis]) {
      described.axes[kept++] = *space;
      continue;
    }
    space->offset += fmin(fmax(floor(index_at(space, output->slice[axis]) + 0.5 + 1e-9), 0), (double)space->count - 1);
    space->count = 1;
  }
  return described;
}

static double *read_receivers(struct arena *arena, const struct pipeline *pipeline, struct named_file named,
                              int64_t *count) {
  int dimensions = pipeline->graph->domain.dimensions;
  struct arena *scratch = arena_child(arena);
  struct array_file file = open_npy(scratch, named.place, named.path);
  *count = file.shape[0];
  if (*count < 1 || *count > PIECE_ELEMENTS ||
      (file.rank == 1 ? dimensions != 1 : file.rank != 2 || file.shape[1] != dimensions))
    fail(arena->error, FAULT_INPUT, "%s%s must have the shape (points, %d), with x first and 1 to %d points",
         named.place, named.path, dimensions, PIECE_ELEMENTS);
  double *positions = NEW(arena, double, *count *dimensions);
  file.read(&file, (int64_t[AXES + 1]){0}, file.shape, positions);
  for (int64_t i = 0; i < *count * dimensions; i++)
    if (!is_on_grid(pipeline, (int)(i % dimensions), positions[i]))
      fail(arena->error, FAULT_INPUT, "%spoint %" PRId64 " of %s lies outside the grid, at %c = %g", named.place,
           i / dimensions, named.path, axis_letter((int)(i % dimensions)), positions[i]);
  arena_clear(scratch);
  return positions;
}

static double *line_of_receivers(struct arena *arena, const struct output *output, int dimensions) {
  double *positions = NEW(arena, double, output->points *dimensions);
  for (int64_t point = 0; point < output->points; point++)
    for (int axis = 0; axis < dimensions; axis++) {
      double share = (double)point / (double)GREATER(output->points - 1, 1);
      positions[point * dimensions + axis] =
          output->ends[0][axis] + share * (output->ends[1][axis] - output->ends[0][axis]);
    }
  return positions;
}

/* A mesh's arrays have no y, and its cells have their centres for positions. */
static void describe_mesh(struct arena *arena, const struct mesh *mesh, struct series_header *header,
                          struct output_variable *variables) {
  double *centres = NEW(arena, double, 2 * (size_t)mesh->cells.count);
  for (size_t c = 0; c < (size_t)mesh->cells.count; c++)
    memcpy(&centres[2 * c], &mesh->cells.at[c].centre, sizeof(struct vector2));
  header->mesh = mesh;
  header->positions = centres;
  header->position_axes = 2;
  header->dimensions = header->dimensions == AXES ? 2 : 1;
  for (int i = 0; i < header->count; i++) {
    variables[i].axes[0] = (struct output_axis){"cell", mesh->cells.count, .spacing = 1};
    variables[i].axes[1] = variables[i].space[2];
  }
}

struct series_header describe_output(struct arena *arena, const struct pipeline *pipeline,
                                     const struct output *output) {
  const struct grid *domain = &pipeline->graph->domain;
  struct output_variable *variables = NEW(arena, struct output_variable, output->variables.count);
  struct series_header header = {.dimensions =
                                     domain->dimensions - output->sliced[0] - output->sliced[1] - output->sliced[2],
                                 .single = domain->single,
                                 .variables = variables,
                                 .count = output->variables.count,
                                 .position_axes = domain->dimensions};
  int64_t receivers = output->points;
  if (receivers) header.positions = line_of_receivers(arena, output, domain->dimensions);
  if (output->points_file.path) header.positions = read_receivers(arena, pipeline, output->points_file, &receivers);
  if (receivers) header.dimensions = 1;
  for (int i = 0; i < header.count; i++) {
    variables[i] = describe_variable(arena, pipeline, output, &output->variables.at[i]);
    if (receivers) variables[i].axes[0] = (struct output_axis){"point", receivers, .spacing = 1};
    if (receivers) variables[i].fewer = 0;
  }
  if (pipeline->graph->domain.mesh) describe_mesh(arena, pipeline->graph->domain.mesh, &header, variables);
  return header;
}

struct array_source snapshot(struct arena *arena, const struct array_source *source) {
  if (source->read == read_memory) return *source;
  struct array_source copy = *source;
  size_t size = source->single ? 4 : 8;
  copy.read = read_memory;
  copy.context = arena_allocate(arena, box_volume(&source->box), size);
  for (struct box piece = EMPTY_BOX; next_piece(&source->box, &piece);)
    memcpy((void *)read_memory(&copy, piece), source->read(source, piece), box_volume(&piece) * size);
  return copy;
}

struct slice {
  struct array_source whole;
  int64_t index[AXES]; /* -1 along an axis that is kept */
};

static const void *read_slice(const struct array_source *source, struct box piece) {
  const struct slice *slice = source->context;
  struct box box;
  for (int axis = 0, kept = 0; axis < AXES; kept += slice->index[axis++] < 0) {
    box.lo[axis] = slice->index[axis] < 0 ? piece.lo[kept] : slice->index[axis];
    box.hi[axis] = slice->index[axis] < 0 ? piece.hi[kept] : slice->index[axis];
  }
  return slice->whole.read(&slice->whole, box);
}

/* One of the points around a receiver, and its weight. Beside a wall, the line through the last two points goes on. */
static double find_corner(const struct grid *domain, const struct output_variable *variable, const double *position,
                          int corner, struct box *point) {
  double weight = 1;
  *point = (struct box){{0}, {0}};
  for (int axis = 0; axis < domain->dimensions; axis++) {
    int64_t count = variable->space[axis].count, upper = corner >> axis & 1;
    double index = index_at(&variable->space[axis], position[axis]);
    double below = domain->periodic[axis] ? floor(index) : fmax(fmin(floor(index), (double)count - 2), 0);
    point->lo[axis] = point->hi[axis] = wrap_index((int64_t)below + upper, count);
    weight *= upper ? index - below : 1 - (index - below);
  }
  return weight;
}

/* Receivers that lie close together come in one piece. */
static void interpolate(const struct grid *domain, const struct array_source *whole, const struct series_header *header,
                        int variable, void *values) {
  const struct output_variable *described = &header->variables[variable];
  int64_t count = described->axes->count, corners = 1 << domain->dimensions;
  struct box hull = EMPTY_BOX, point;
  for (int64_t i = 0; i < count * corners; i++) {
    find_corner(domain, described, header->positions + i / corners * domain->dimensions, (int)(i % corners), &point);
    hull = box_hull(hull, point);
  }
  struct layout layout = layout_dense(hull);
  const void *near = box_volume(&hull) <= PIECE_ELEMENTS ? whole->read(whole, hull) : NULL;
  for (int64_t i = 0; i < count; i++) {
    double sum = 0;
    for (int corner = 0; corner < corners; corner++) {
      double weight = find_corner(domain, described, header->positions + i * domain->dimensions, corner, &point);
      if (weight != 0)
        sum += weight * array_element(near ? near : whole->read(whole, point), whole->single,
                                      near ? layout_offset(&layout, point.lo) : 0);
    }
    if (whole->single) ((float *)values)[i] = (float)sum;
    else ((double *)values)[i] = sum;
  }
}

struct array_source file_source(struct arena *arena, const struct pipeline *pipeline, struct store *store,
                                const struct variable *variable) {
  struct array_source stored = store_source(store, variable);
  return pipeline->graph->domain.mesh ? mesh_source(arena, pipeline->graph->domain.mesh, stored) : stored;
}

static struct array_source level_of(const struct array_source *levels, int64_t level) {
  struct box row = box_clip(levels->box, 1, level, level);
  return memory_source(1, (struct box){{0}, {row.hi[0]}}, levels->single, (void *)read_memory(levels, row));
}

struct array_source sample(struct arena *arena, const struct pipeline *pipeline, struct store *store,
                           const struct output *output, const struct series_header *header, int variable) {
  const struct output_variable *described = &header->variables[variable];
  struct slice slice = {.whole = file_source(arena, pipeline, store, &output->variables.at[variable])};
  if (pipeline->graph->domain.mesh)
    return output->sliced[2] ? level_of(&slice.whole, (int64_t)described->space[2].offset) : slice.whole;
  struct array_source source = {variable_dimensions(header, variable), .single = header->single,
                                .read = header->positions ? read_memory : read_slice};
  for (int axis = 0; axis < AXES; axis++) {
    if (axis < source.dimensions) source.box.hi[axis] = described->axes[axis].count - 1;
    slice.index[axis] = output->sliced[axis] ? (int64_t)described->space[axis].offset : -1;
    if (slot_lacks(pipeline->graph, output->variables.at[variable].slot) >> axis & 1) slice.index[axis] = 0;
  }
  source.context = header->positions ? arena_allocate(arena, described->axes->count, sizeof(double))
                                     : arena_copy(arena, &slice, sizeof slice);
  if (header->positions) interpolate(store->domain, &slice.whole, header, variable, source.context);
  return source;
}
