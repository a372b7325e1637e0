/* Says where a run has blown up. By the time that a check notices, the damage may have spread over the whole grid, so a
 * short run is taken again as far as the first step that is not finite. */
#include "runtime/api/solver.h"
#include "support/clock.h"

#include <inttypes.h>
#include <string.h>

static const double LONGEST_REPLAY = 30; /* in seconds */

struct inquiry {
  stpipe_solver *solver;
  struct error failure;
  struct progress present;
  struct held_state *held;
  bool has_replayed;
  int slot;
  const char *finding;
};

static int first_not_finite(struct stepper *stepper) {
  const double *peaks = measure_peaks(stepper);
  for (int slot = 0; slot < stepper->pipeline->fields.count; slot++)
    if (!isfinite(peaks[slot])) return slot;
  return -1;
}

static int field_named_in(struct arena *arena, const struct pipeline *pipeline, const char *message) {
  int slot = pipeline->fields.count - 1;
  while (slot >= 0 && !strstr(message, format(arena, "field '%s'", pipeline->fields.at[slot].name))) slot--;
  return slot;
}

static const char *place_phrase(struct arena *arena, const struct series_header *header, struct box box,
                                const int64_t point[AXES]) {
  struct text place = text_new(arena), indices = text_new(arena);
  for (int axis = 0; axis < AXES; axis++) {
    if (!box.hi[axis] && !(header->mesh && axis < 2)) continue;
    text_print(&place, "%s%c = %.6g", place.length ? ", " : "", axis_letter(axis), point_position(header, axis, point));
    if (!header->mesh || axis == 2)
      text_print(&indices, "%s%c = %" PRId64, indices.length ? ", " : "", "ijk"[axis], point[axis]);
    else if (!axis) text_print(&indices, "cell %" PRId64, point[0]);
  }
  return format(arena, "%s (%s)", place.chars, indices.chars);
}

/* Returns the position in the file's order of the largest magnitude, with infinity above NaN above all others. */
static int64_t find_worst(const struct array_source *source, int64_t *not_finite) {
  int64_t worst = 0, position = 0;
  double largest = -1;
  for (struct box piece = EMPTY_BOX; next_piece(&source->box, &piece);) {
    const void *values = source->read(source, piece);
    for (int64_t i = 0; i < box_volume(&piece); i++, position++) {
      double value = array_element(values, source->single, i),
             size = isnan(value) ? 0x1.fffffffffffffp1023 : fabs(value);
      *not_finite += !isfinite(value);
      if (size > largest) worst = position;
      largest = fmax(largest, size);
    }
  }
  return worst;
}

static void locate(void *context) {
  struct inquiry *inquiry = context;
  struct stepper *stepper = &inquiry->solver->stepper;
  struct arena *arena = &stepper->context->scratch;
  struct variable field = stepper->pipeline->fields.at[inquiry->slot];
  struct array_source source = file_source(arena, stepper->pipeline, stepper->store, field);
  struct series_header header = describe_whole(arena, stepper->pipeline, field);
  struct box box = slot_box(stepper->pipeline->graph, field.slot, field.location);
  if (box_volume(&box) == 1) return;
  int64_t count = 0, worst = find_worst(&source, &count), row = worst / box_size(&box, 0);
  const char *place =
                 place_phrase(arena, &header, box,
                              (int64_t[]){worst % box_size(&box, 0), row % box_size(&box, 1), row / box_size(&box, 1)}),
             *when = inquiry->has_replayed ? format(arena, "it began by t = %.6g: ", stepper->progress.now.t) : "";
  inquiry->finding = !count ? format(arena, "'%s' is largest at %s", field.name, place)
                            : format(arena, "%s'%s' is not finite at %s%s", when, field.name, place,
                                     count > 1 ? format(arena, " and at %" PRId64 " more of its %" PRId64 " points",
                                                        count - 1, box_volume(&box))
                                               : "");
}

static void replay(void *context) {
  struct inquiry *inquiry = context;
  struct stepper *stepper = &inquiry->solver->stepper;
  set_first_state(stepper);
  stepper->first_stage_is_stale = true;
  refresh_first_stage(stepper);
  while (!has_reached(stepper, inquiry->present.checked_at))
    take_steps(stepper, inquiry->present.checked_at, INT32_MAX, false);
  while (first_not_finite(stepper) < 0 && !has_reached(stepper, inquiry->present.now.t))
    take_steps(stepper, inquiry->present.now.t, 1, false);
}

static bool is_worth_replaying(struct inquiry *inquiry) {
  stpipe_solver *solver = inquiry->solver;
  return solver->started && inquiry->present.now.steps && !solver->outputs.host_wrote &&
         ranks_largest(&solver->context.ranks, wall_seconds() - solver->caller.stepping_since) < LONGEST_REPLAY;
}

static void return_to_present(struct inquiry *inquiry) {
  struct stepper *stepper = &inquiry->solver->stepper;
  if (!inquiry->held) return;
  return_to_state(inquiry->held);
  release_state(inquiry->held);
  stepper->progress = inquiry->present;
  stepper->first_stage_is_stale = true;
}

static void inquire(void *context) {
  struct inquiry *inquiry = context;
  struct stepper *stepper = &inquiry->solver->stepper;
  inquiry->slot = field_named_in(&stepper->context->scratch, stepper->pipeline, inquiry->failure.message);
  if (inquiry->slot < 0) return;
  if (first_not_finite(stepper) >= 0 && is_worth_replaying(inquiry)) {
    hold_state(inquiry->held = held_state_new(&stepper->context->arena, stepper->store));
    int slot = ranks_attempt(&stepper->context->ranks, replay, inquiry) ? first_not_finite(stepper) : -1;
    inquiry->has_replayed = slot >= 0;
    if (inquiry->has_replayed) inquiry->slot = slot;
    else return_to_present(inquiry);
  }
  store_gather(stepper->store, locate, inquiry);
}

void fail_with_place(stpipe_solver *solver) {
  struct context *context = &solver->context;
  struct inquiry inquiry = {solver, context->error, .present = solver->stepper.progress};
  if (inquiry.failure.fault != FAULT_SOLUTION) fail_again(&context->error);
  bool is_found = ranks_attempt(&context->ranks, inquire, &inquiry) && inquiry.finding;
  return_to_present(&inquiry);
  fail(&context->error, FAULT_SOLUTION, "%s%s%s", inquiry.failure.message, is_found ? "\n  " : "",
       is_found ? inquiry.finding : "");
}
