#include "codelets/emit/grid_macros.h"

#include "codelets/emit/packed.h"
#include "codelets/emit/sections.h"

#include <string.h>

/* All parts of a grid run the same kernels, so along an axis that is cut the arrays' origin comes with the launch. */
static void emit_axis(struct text *text, const struct placement *placement, const struct layout *layout, int axis) {
  char name = (char)('X' + axis);
  int64_t extent = (axis + 1 < AXES ? layout->stride[axis + 1] : layout->elements) / layout->stride[axis];

  define_macro(text, "CELLS_%c %" PRId64, name, placement->grid->cells[axis]);
  if (placement->cuts[axis]) {
    define_macro(text, "FIRST_%c origin_%c", name, axis_letter(axis));
    define_macro(text, "LAST_%c (FIRST_%c + %" PRId64 ")", name, name, extent - 1);
  } else {
    define_macro(text, "FIRST_%c (%" PRId64 ")", name, layout->box.lo[axis]);
    define_macro(text, "LAST_%c %" PRId64, name, layout->box.hi[axis]);
  }
  define_macro(text,
               layout->stride[axis] == 1 ? "IN_%c(i) ((idx)(i) - FIRST_%c)"
                                         : "IN_%c(i) (((idx)(i) - FIRST_%c) * %" PRId64 ")",
               name, name, layout->stride[axis]);
  if (wraps(placement, axis)) {
    define_macro(text, "ALONG_%c(i) (st_wrap(i, CELLS_%c) - FIRST_%c)", name, name, name);
    define_macro(text, "NEAR_%c(i) IN_%c(st_wrap_near(i, CELLS_%c))", name, name, name);
    define_macro(text, "AT_%c(i) IN_%c(st_wrap(i, CELLS_%c))", name, name, name);
  } else {
    define_macro(text, "ALONG_%c(i) (st_clamp(i, FIRST_%c, LAST_%c) - FIRST_%c)", name, name, name, name);
    define_macro(text, "NEAR_%c(i) IN_%c(st_clamp(i, FIRST_%c, LAST_%c))", name, name, name, name);
    define_macro(text, "AT_%c NEAR_%c", name, name);
  }
}

/* A mesh's places are its x. A grid's must be looked up, as must the way back. */
static void emit_places(struct text *text, const struct lookups *lookups) {
  const struct box *stored = &lookups->placement->stored;
  define_macro(text, "PITCH %d", lookups->pitch);
  if (lookups->placement->grid->mesh) {
    define_macro(text, "SPOT(x, y) (int)(x)");
    define_macro(text, "X_OF(place) (place)");
    define_macro(text, "Y_OF(place) 0");
    define_macro(text, "IN_LEVEL IN_X");
    define_macro(text, "AT_LEVEL AT_X");
  } else {
    define_macro(text, "SPOT(x, y) (int)(((y) - (%" PRId64 ")) * %" PRId64 " + (x) - FIRST_X)", stored->lo[1],
                 box_size(stored, 0));
    define_macro(text, "X_OF(place) (FIRST_X + cells[place] %% %" PRId64 ")", box_size(stored, 0));
    define_macro(text, "Y_OF(place) (%" PRId64 " + cells[place] / %" PRId64 ")", stored->lo[1], box_size(stored, 0));
    define_macro(text, "PLACE_AT(x, y) cells[PITCH + AT_X(x)%s]",
                 lookups->placement->grid->dimensions > 1 ? " + AT_Y(y)" : "");
    define_macro(text, "IN_LEVEL(place) (place)");
    define_macro(text, "AT_LEVEL IN_LEVEL");
  }
}

const char *grid_macros(struct arena *arena, const struct graph *graph, const struct placement *placement,
                        const struct layout *layout, const struct lookups *lookups, const char *kernels) {
  struct text text = text_new(arena);
  begin_section(&text, "all");
  text_line(&text,
            "\n/* An index's share of its point's place in an array: IN the grid, NEAR it, or AT any distance. */");
  for (int axis = 0; axis <= slowest_axis(placement->grid); axis++) emit_axis(&text, placement, layout, axis);
  define_slab_macros(&text, graph, layout);
  if (lookups) emit_places(&text, lookups);
  return needed_sections(arena, text.chars, kernels);
}

void undefine_macros(struct text *text, const char *macros) {
  static const char directive[] = "#define ";
  while ((macros = strstr(macros, directive))) {
    macros += strlen(directive);
    text_line(text, "#undef %.*s", (int)strcspn(macros, "( "), macros);
  }
}
