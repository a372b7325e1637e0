/* Fields from files. Each rank reads its own points, a piece at a time. */
#include "runtime/solver.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

static const char *shape_phrase(struct arena *arena, const int64_t *shape, int rank) {
  struct text text = text_new(arena);
  for (int axis = 0; axis < rank; axis++) text_print(&text, "%s%" PRId64, axis ? ", " : "", shape[axis]);
  return format(arena, "(%s%s)", text.chars, rank == 1 ? "," : "");
}

static void expect_shape(struct arena *arena, const struct pipeline *pipeline, const struct input *input,
                         const struct array_file *file) {
  static const char *const orders[AXES + 1] = {"", " (nx,)", " (ny, nx)", " (nz, ny, nx)"};
  static const char *const mesh_orders[] = {"", " (cells,)", " (levels, cells)"};
  const struct domain *domain = &pipeline->graph->domain;
  int rank = pipeline->graph->mesh ? mesh_rank(domain) : domain->dimensions, extra = file->rank - rank;
  struct box box = domain_box(domain, input->location);
  if (pipeline->graph->mesh) box.hi[1] = box.hi[2];
  int64_t wanted[AXES] = {0};
  bool fits = extra == 0 || extra == 1, transposed = fits;
  for (int axis = 0; axis < rank; axis++) {
    wanted[axis] = box_size(&box, rank - 1 - axis);
    fits = fits && file->shape[extra + axis] == wanted[axis];
    transposed = transposed && file->shape[extra + axis] == box_size(&box, axis);
  }
  if (!fits)
    fail(arena->error, FAULT_INPUT, "%s%s has the shape %s, but the field needs%s = %s%s", input->file.place,
         input->file.path, shape_phrase(arena, file->shape, file->rank),
         (pipeline->graph->mesh ? mesh_orders : orders)[rank], shape_phrase(arena, wanted, rank),
         transposed ? "; it is transposed, so save its .T" : "");
  if (input->has_frame && !extra)
    fail(arena->error, FAULT_INPUT, "%s%s is one array, and has no frames", input->file.place, input->file.path);
  if (extra && (input->frame >= file->frames || -input->frame > file->frames))
    fail(arena->error, FAULT_INPUT, "%s%s has %" PRId64 " whole frames, counted from 0", input->file.place,
         input->file.path, file->frames);
}

static struct array_file open_input(struct arena *arena, const struct pipeline *pipeline, const struct input *input) {
  const char *extension = strrchr(input->file.path, '.');
  bool is_numpy = extension && (!strcasecmp(extension, ".npy") || !strcasecmp(extension, ".npz"));
  struct array_file file = is_numpy ? open_npy(arena, input->file.place, input->file.path)
                                    : open_hdf_array(arena, input->file.place, input->file.path, input->dataset);
  expect_shape(arena, pipeline, input, &file);
  return file;
}

void check_inputs(stpipe_solver *solver, bool initial_values) {
  const struct pipeline *pipeline = solver->pipeline;
  for (int i = 0; i < pipeline->inputs.count && initial_values; i++)
    open_input(&solver->scratch, pipeline, &pipeline->inputs.at[i]);
  for (int i = 0; i < pipeline->outputs.count; i++)
    describe_output(&solver->scratch, pipeline, &pipeline->outputs.at[i]);
  arena_clear(&solver->scratch);
}

static void read_piece(const struct array_file *file, const struct input *input, const struct domain *domain,
                       struct box piece, double *numbers) {
  int64_t start[AXES + 1] = {input->frame + (input->frame < 0 ? file->frames : 0)}, size[AXES + 1] = {1};
  for (int axis = 0; axis < LESSER(domain->dimensions, AXES); axis++) {
    start[file->rank - 1 - axis] = piece.lo[axis];
    size[file->rank - 1 - axis] = box_size(&piece, axis);
  }
  file->read(file, start, size, numbers);
  for (int64_t i = 0; i < box_volume(&piece) && domain->single; i++)
    memcpy((float *)numbers + i, &(float){(float)numbers[i]}, sizeof(float));
}

static void load_pieces(stpipe_solver *solver, const struct input *input, const struct array_file *file) {
  struct store *store = &solver->store;
  struct buffer *buffer = store_own_slot(store, input->slot);
  store_wait(store);
  double *numbers = NEW(&solver->scratch, double, PIECE_ELEMENTS);
  for (int p = 0; p < store->parts.count; p++) {
    struct box own = box_overlap(store->parts.at[p].own, domain_box(store->domain, input->location)), corner = own,
               from_zero = {{0}, {0}};
    for (int axis = 0; axis < AXES; axis++) {
      from_zero.hi[axis] = box_size(&own, axis) - 1;
      corner.hi[axis] = corner.lo[axis];
    }
    for (struct box piece = EMPTY_BOX; !box_is_empty(&own) && next_piece(&from_zero, &piece);) {
      struct box box = box_sum(piece, corner);
      read_piece(file, input, store->domain, box, numbers);
      part_transfer(store, p, buffer, &(struct outside){numbers, layout_dense(box), false}, box, false);
    }
  }
  arena_clear(&solver->scratch);
  ranks_call_roll(&solver->ranks);
}

void load_input(stpipe_solver *solver, const struct input *input) {
  struct array_file file = open_input(&solver->scratch, solver->pipeline, input);
  (solver->pipeline->graph->mesh ? load_mesh_input : load_pieces)(solver, input, &file);
}
