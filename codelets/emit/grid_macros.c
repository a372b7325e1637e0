#include "codelets/emit/grid_macros.h"

#include "codelets/emit/emit.h"

#include <string.h>

/* All parts of a grid run the same kernels, so along an axis that is cut the arrays' origin comes with the launch. */
static void emit_axis(struct text *text, const struct placement *placement, const struct layout *layout, int axis) {
  char name = (char)('X' + axis);
  int64_t extent = (axis + 1 < AXES ? layout->stride[axis + 1] : layout->elements) / layout->stride[axis];

  text_line(text, "#define CELLS_%c %" PRId64, name, placement->grid->cells[axis]);
  if (placement->cuts[axis]) {
    text_line(text, "#define FIRST_%c origin_%c", name, axis_letter(axis));
    text_line(text, "#define LAST_%c (FIRST_%c + %" PRId64 ")", name, name, extent - 1);
  } else {
    text_line(text, "#define FIRST_%c (%" PRId64 ")", name, layout->box.lo[axis]);
    text_line(text, "#define LAST_%c %" PRId64, name, layout->box.hi[axis]);
  }
  text_line(text,
            layout->stride[axis] == 1 ? "#define IN_%c(i) ((idx)(i) - FIRST_%c)"
                                      : "#define IN_%c(i) (((idx)(i) - FIRST_%c) * %" PRId64 ")",
            name, name, layout->stride[axis]);
  if (wraps(placement, axis)) {
    text_line(text, "#define NEAR_%c(i) IN_%c(st_wrap_near(i, CELLS_%c))", name, name, name);
    text_line(text, "#define AT_%c(i) IN_%c(st_wrap(i, CELLS_%c))", name, name, name);
  } else {
    text_line(text, "#define NEAR_%c(i) IN_%c(st_clamp(i, FIRST_%c, LAST_%c))", name, name, name, name);
    text_line(text, "#define AT_%c NEAR_%c", name, name);
  }
}

/* A mesh's places are its x. A grid's must be looked up, as must the way back. */
static void emit_places(struct text *text, const struct lookups *lookups) {
  const struct box *stored = &lookups->placement->stored;
  text_line(text, "#define PITCH %d", lookups->pitch);
  if (lookups->placement->grid->mesh) {
    text_line(text, "#define SPOT(x, y) (int)(x)\n#define X_OF(place) (place)\n#define Y_OF(place) 0");
    text_line(text, "#define IN_LEVEL IN_X\n#define AT_LEVEL AT_X");
  } else {
    text_line(text, "#define SPOT(x, y) (int)(((y) - (%" PRId64 ")) * %" PRId64 " + (x) - FIRST_X)", stored->lo[1],
              box_size(stored, 0));
    text_line(text, "#define X_OF(place) (FIRST_X + cells[place] %% %" PRId64 ")", box_size(stored, 0));
    text_line(text, "#define Y_OF(place) (%" PRId64 " + cells[place] / %" PRId64 ")", stored->lo[1],
              box_size(stored, 0));
    text_line(text, "#define PLACE_AT(x, y) cells[PITCH + AT_X(x)%s]",
              lookups->placement->grid->dimensions > 1 ? " + AT_Y(y)" : "");
    text_line(text, "#define IN_LEVEL(place) (place)\n#define AT_LEVEL IN_LEVEL");
  }
}

const char *grid_macros(struct arena *arena, const struct placement *placement, const struct layout *layout,
                        const struct lookups *lookups) {
  struct text text = text_new(arena);
  text_line(&text,
            "\n/* An index's share of its point's place in an array: IN the grid, NEAR it, or AT any distance. */");
  for (int axis = 0; axis <= slowest_axis(placement->grid); axis++) emit_axis(&text, placement, layout, axis);
  if (lookups) emit_places(&text, lookups);
  return text.chars;
}

void undefine_macros(struct text *text, const char *macros) {
  static const char directive[] = "#define ";
  while ((macros = strstr(macros, directive))) {
    macros += strlen(directive);
    text_line(text, "#undef %.*s", (int)strcspn(macros, "( "), macros);
  }
}
