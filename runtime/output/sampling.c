#include "runtime/output/sampling.h"

#include "pipelines/graph/mesh_points.h"
#include "runtime/output/shapes.h"

#include <string.h>

static struct output_axis grid_axis(struct arena *arena, const struct pipeline *pipeline, int location, int axis) {
  struct box box = grid_box(&pipeline->graph->domain, location);
  bool on_vertices = location >> axis & 1, usual = on_vertices == (pipeline->location >> axis & 1);
  if (axis >= pipeline->graph->domain.dimensions) return (struct output_axis){.count = 1, .spacing = 1};
  struct output_axis even = {format(arena, "%c%s", axis_letter(axis),
                                    usual         ? ""
                                    : on_vertices ? "_vertex"
                                                  : "_cell"),
                             box_size(&box, axis), pipeline->lower[axis], on_vertices ? 0 : 0.5,
                             .spacing = pipeline->spacing[axis]};
  return mapped_axis(pipeline, axis, even);
}

/* A slice is the nearest plane, and the upper of two that are equally near. It keeps its index in its offset. */
static struct output_variable describe_variable(struct arena *arena, const struct pipeline *pipeline,
                                                const struct output *output, const struct variable *variable) {
  const struct named_array *listing = listing_of(&pipeline->catalogue, variable->slot);
  struct output_variable described = {.name = variable->name,
                                      .units = listing ? listing->units : NULL,
                                      .description = listing ? listing->description : NULL,
                                      .shape = output->receivers.count ? NULL : shape_of(arena, pipeline),
                                      .is_mean = output->clearing};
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
    space->offset += fmin(fmax(floor(slice_index(pipeline, axis, space, output->slice[axis]) + 0.5 + 1e-9), 0),
                          (double)space->count - 1);
    space->count = 1;
  }
  return described;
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
                                 .position_axes = position_axes(domain)};
  int receivers = output->receivers.count;
  header.positions = output->receivers.at;
  if (receivers) header.dimensions = 1;
  for (int i = 0; i < header.count; i++) {
    variables[i] = describe_variable(arena, pipeline, output, &output->variables.at[i]);
    if (receivers) variables[i].axes[0] = (struct output_axis){"point", receivers, .spacing = 1};
    if (receivers) variables[i].fewer = 0;
  }
  if (pipeline->graph->domain.mesh && !receivers)
    describe_mesh(arena, pipeline->graph->domain.mesh, &header, variables);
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

static struct array_source level_of(const struct array_source *levels, int64_t level) {
  struct box row = box_clip(levels->box, 1, level, level);
  return memory_source(1, (struct box){{0}, {row.hi[0]}}, levels->single, (void *)read_memory(levels, row));
}

struct array_source sample(struct arena *arena, const struct pipeline *pipeline, struct store *store,
                           const struct output *output, const struct series_header *header, int variable) {
  const struct output_variable *described = &header->variables[variable];
  struct slice slice = {.whole = store_source(store, &output->variables.at[variable])};
  if (pipeline->graph->domain.mesh) {
    struct array_source levels = mesh_source(arena, pipeline->graph->domain.mesh, slice.whole);
    return output->sliced[2] ? level_of(&levels, (int64_t)described->space[2].offset) : levels;
  }
  struct array_source source = {variable_dimensions(header, variable), .single = header->single, .read = read_slice};
  for (int axis = 0; axis < AXES; axis++) {
    if (axis < source.dimensions) source.box.hi[axis] = described->axes[axis].count - 1;
    slice.index[axis] = output->sliced[axis] ? (int64_t)described->space[axis].offset : -1;
    if (slot_lacks(pipeline->graph, output->variables.at[variable].slot) >> axis & 1) slice.index[axis] = 0;
  }
  source.context = arena_copy(arena, &slice, sizeof slice);
  return source;
}

struct array_source file_source(struct arena *arena, const struct pipeline *pipeline, struct store *store,
                                struct variable variable) {
  const struct output whole = {.variables = {&variable, 1, 1}};
  struct series_header header = describe_output(arena, pipeline, &whole);
  return sample(arena, pipeline, store, &whole, &header, 0);
}
