#include "scheduler/tiling/shape.h"

#include "support/text.h"

#include <inttypes.h>
#include <string.h>

const struct knob *knob_find(const struct knob *knobs, const char *name) {
  while (knobs->name && strcmp(knobs->name, name) != 0) knobs++;
  return knobs->name ? knobs : NULL;
}

const char *knobs_refusal(struct arena *arena, const struct knob *knobs, const struct shape *shape) {
  for (const struct knob *knob = knobs; knob->name; knob++)
    for (int i = 0; i < knob->count; i++)
      if (knob_values(knob, shape)[i] < knob->least || knob_values(knob, shape)[i] > knob->most)
        return format(arena, "`%s` is from %d to %d", knob->name, knob->least, knob->most);
  return NULL;
}

const char *extents_phrase(struct arena *arena, const int64_t *sizes, int count) {
  struct text text = text_new(arena);
  for (int axis = 0; axis < GREATER(LESSER(count, AXES), 1); axis++)
    text_print(&text, "%s%" PRId64, axis ? " x " : "", sizes[axis]);
  return text.chars;
}

void move_by_one(struct shape *shape, int *numbers, bool up) {
  (void)shape;
  *numbers += up ? 1 : -1;
}

void move_by_factor(struct shape *shape, int *numbers, bool up) {
  (void)shape;
  *numbers = up ? (int)LESSER(2 * (int64_t)*numbers, INT32_MAX) : *numbers / 2;
}

void move_length(struct shape *shape, int *numbers, bool up) {
  *numbers += !up;
  move_by_factor(shape, numbers, up);
}
