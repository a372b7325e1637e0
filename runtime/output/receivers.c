/* Receivers' values, from the cells around them. Those come from the state, or from the steps that recorded them. */
#include "runtime/arrays/traces.h"
#include "runtime/output/outputs.h"
#include "support/clock.h"

#include <string.h>

struct samples {
  const struct footprint *footprint;
  const void *elements; /* by entry */
  void *room;           /* for a value at each receiver */
};

static const void *interpolate(const struct array_source *source, struct box piece) {
  const struct samples *samples = source->context;
  const struct footprint *footprint = samples->footprint;
  for (int64_t point = piece.lo[0]; point <= piece.hi[0]; point++) {
    double sum = 0;
    for (int64_t i = point * footprint->corners; i < (point + 1) * footprint->corners; i++)
      if (footprint->entries[i] >= 0)
        sum += footprint->weights[i] * array_element(samples->elements, source->single, footprint->entries[i]);
    if (source->single) ((float *)samples->room)[point - piece.lo[0]] = (float)sum;
    else ((double *)samples->room)[point - piece.lo[0]] = sum;
  }
  return samples->room;
}

static struct array_source receiver_source(struct arena *arena, bool single, struct samples samples) {
  return (struct array_source){1,
                               {.hi = {samples.footprint->points - 1}},
                               single,
                               interpolate,
                               .context = arena_copy(arena, &samples, sizeof samples)};
}

static struct box cell_of(const struct footprint *footprint, int entry, int lacks) {
  const int64_t *cell = footprint->cells[entry];
  return box_without((struct box){{cell[0], cell[1], cell[2]}, {cell[0], cell[1], cell[2]}}, lacks);
}

/* Cells that lie close together come in one piece. Returns the entry after its last. */
static int next_cluster(const struct footprint *footprint, int first, int lacks, struct box *piece) {
  enum { WORTH_A_READ = 4096 };
  int end = first;
  for (*piece = EMPTY_BOX; end < footprint->count; end++) {
    struct box larger = box_hull(*piece, cell_of(footprint, end, lacks));
    if (box_volume(&larger) > LESSER((int64_t)WORTH_A_READ * (end - first + 1), PIECE_ELEMENTS)) break;
    *piece = larger;
  }
  return end;
}

struct array_source sample_receivers(struct arena *arena, struct store *store, const struct footprint *footprint,
                                     const struct variable *variable) {
  struct array_source whole = store_source(store, variable);
  int lacks = slot_lacks(store->graph, whole.slot);
  size_t size = grid_element_size(store->domain);
  char *elements = arena_allocate(arena, footprint->count, size);
  for (int entry = 0; entry < footprint->count;) {
    struct box piece;
    int end = next_cluster(footprint, entry, lacks, &piece);
    struct layout layout = layout_dense(piece);
    for (const char *near = whole.read(&whole, piece); entry < end; entry++)
      memcpy(elements + entry * size, near + layout_offset(&layout, cell_of(footprint, entry, lacks).lo) * size, size);
  }
  return receiver_source(arena, whole.single,
                         (struct samples){footprint, elements, NEW(arena, double, footprint->points)});
}

static bool has_frame(const struct stepper *stepper, const struct writer *writer, int row) {
  const struct recorded_step *step = &stepper->recorded[row];
  return is_recorded(stepper, writer->output) &&
         has_fallen_due(stepper, next_frame(stepper, writer->output, step->before), step->after);
}

static void add_frames(struct outputs *outputs, struct writer *writer) {
  const struct stepper *stepper = outputs->stepper;
  struct arena *arena = &outputs->thread->batch;
  size_t size = grid_element_size(outputs->store->domain);
  int count = writer->header.count;
  double *room = NEW(arena, double, writer->footprints->points);
  frame_batch *frames = NEW(arena, frame_batch, 1);
  for (int row = 0; row < stepper->progress.rows; row++) {
    if (!has_frame(stepper, writer, row)) continue;
    struct moment now = stepper->recorded[row].after;
    struct frame frame = {writer,
                          now.t,
                          now.steps,
                          writer->frames + frames->count,
                          outputs->host_wrote,
                          .sources = NEW(arena, struct array_source, count)};
    for (int i = 0; i < count; i++) {
      const char *elements =
          outputs->samples + (row * outputs->pipeline->row_width + writer->output->samples[i]) * size;
      frame.sources[i] =
          receiver_source(arena, writer->header.single, (struct samples){&writer->footprints[i], elements, room});
    }
    APPEND(arena, *frames, frame);
  }
  if (frames->count) writer_thread_add(outputs->thread, write_frames, frames);
}

static void count_frames(const struct stepper *stepper, struct writer *writer) {
  for (int row = 0; row < stepper->progress.rows; row++) {
    if (!has_frame(stepper, writer, row)) continue;
    writer->frames++;
    writer->written_step = stepper->recorded[row].after.steps;
    writer->next = next_frame(stepper, writer->output, stepper->recorded[row].after);
  }
}

void write_recorded(struct outputs *outputs) {
  const struct pipeline *pipeline = outputs->pipeline;
  struct stepper *stepper = outputs->stepper;
  if (!stepper->progress.rows) return;
  writer_thread_finish(outputs->thread);
  if (!outputs->samples)
    outputs->samples = room_for_traces(&outputs->context->arena, outputs->store, pipeline->rows * pipeline->row_width);
  traces_read(outputs->store, pipeline->row_width, stepper->progress.rows * pipeline->row_width, outputs->samples);
  for (int i = 0; i < pipeline->outputs.count && !outputs->context->ranks.rank; i++)
    if (is_recorded(stepper, &pipeline->outputs.at[i])) add_frames(outputs, &outputs->writers[i]);
  ranks_call_roll(&outputs->context->ranks);
  for (int i = 0; i < pipeline->outputs.count; i++) count_frames(stepper, &outputs->writers[i]);
  stepper->progress.rows = 0;
  outputs->recorded_at = wall_seconds();
  start_writing(outputs);
}
