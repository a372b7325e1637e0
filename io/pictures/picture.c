/* Draws a variable. A large array is reduced to the picture's size as it is read. */
#include "io/pictures/picture.h"
#include "io/pictures/canvas.h"

#include <math.h>

enum {
  LONGER_SIDE = 512,
  SHORTEST_SIDE = 64,
  CURVE_HEIGHT = 320,
  LEFT = 132,
  TOP = 44,
  BOTTOM = 40,
  BAR = 20,
  GAP = 10
};
enum { CURVE_COLOUR = 0x31688e, GRID_COLOUR = 0xe0e0e0, NOT_FINITE_COLOUR = 0xff0000 };

struct bin {
  double sum, count, least, most;
};

struct plot {
  struct canvas canvas;
  const struct output_axis *axes;
  int size[2]; /* in pixels */
  int bins[2];
  struct bin *values;
  double lo, hi;
  bool has_gaps;
};

/* Nine even steps along viridis, by Stefan van der Walt and Nathaniel Smith (CC0). */
static uint32_t colour_of(double share) {
  static const uint32_t steps[] = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                   0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
  if (!isfinite(share)) return NOT_FINITE_COLOUR;
  double place = fmin(fmax(share, 0), 1) * (COUNT_OF(steps) - 1);
  int below = LESSER((int)place, COUNT_OF(steps) - 2);
  uint32_t colour = 0;
  for (int shift = 0; shift < 24; shift += 8) {
    double from = steps[below] >> shift & 255, to = steps[below + 1] >> shift & 255;
    colour |= (uint32_t)lround(from + (to - from) * (place - below)) << shift;
  }
  return colour;
}

static void read_bins(struct plot *plot, const struct array_source *source) {
  for (struct box piece = EMPTY_BOX; next_piece(&source->box, &piece);) {
    const void *data = source->read(source, piece);
    int64_t index = 0;
    FOR_POINTS(point, piece) {
      double value = array_element(data, source->single, index++);
      struct bin *bin = &plot->values[point[1] * plot->bins[1] / box_size(&source->box, 1) * plot->bins[0] +
                                      point[0] * plot->bins[0] / box_size(&source->box, 0)];
      *bin = (struct bin){bin->sum + value, bin->count + 1, bin->count ? fmin(bin->least, value) : value,
                          bin->count ? fmax(bin->most, value) : value};
      if (!isfinite(value)) continue;
      plot->lo = fmin(plot->lo, value);
      plot->hi = fmax(plot->hi, value);
    }
  }
}

static void choose_range(struct plot *plot, const double range[2]) {
  if (range[0] < range[1] || plot->lo > plot->hi) {
    plot->lo = range[0];
    plot->hi = range[1];
  }
  double margin = plot->lo < plot->hi ? 0 : fmax(fabs(plot->lo) / 2, 0.5);
  plot->lo -= margin;
  plot->hi += margin;
}

static double share_of(const struct plot *plot, double value) { return (value - plot->lo) / (plot->hi - plot->lo); }

/* Enough digits to tell the ends of the range apart. */
static const char *label(const struct plot *plot, double lo, double hi, double share) {
  double value = lo + (hi - lo) * share, digits = 3 + log10(fmax(fabs(lo), fabs(hi)) / (hi - lo));
  return format(plot->canvas.arena, "%.*g", (int)fmin(fmax(digits, 3), 7), fabs(value) < 1e-9 * (hi - lo) ? 0 : value);
}

static double axis_end(const struct output_axis *axis, int end) {
  return axis_position(axis, end ? (double)axis->count - 1 : 0) +
         (end ? 1 : -1) * fmod(axis->offset, 1) * axis->spacing;
}

static void label_values(struct plot *plot, int x, int anchor) {
  for (int tick = 0, ticks = plot->size[1] < 2 * SHORTEST_SIDE ? 2 : 4; tick <= ticks; tick++)
    canvas_write(&plot->canvas, x, TOP + plot->size[1] * (ticks - tick) / ticks - LETTER_HEIGHT / 2, anchor,
                 label(plot, plot->lo, plot->hi, (double)tick / ticks));
}

static void label_axis(struct plot *plot, int axis) {
  double lo = axis_end(&plot->axes[axis], 0), hi = axis_end(&plot->axes[axis], 1);
  for (int place = 0; place < 3; place++) {
    const char *text = place == 1 ? plot->axes[axis].name : label(plot, lo, hi, place / 2.0);
    if (axis) canvas_write(&plot->canvas, LEFT - GAP, TOP + (plot->size[1] - LETTER_HEIGHT) * (2 - place) / 2, 2, text);
    else
      canvas_write(&plot->canvas, LEFT + plot->size[0] * place / 2, TOP + plot->size[1] + GAP,
                   plot->size[0] < 2 * SHORTEST_SIDE ? 2 - place : place, text);
  }
}

static void draw_map(struct plot *plot) {
  int bar = LEFT + plot->size[0] + 2 * GAP;
  for (int y = 0; y < plot->size[1]; y++) {
    int row = TOP + plot->size[1] - 1 - y;
    for (int x = 0; x < plot->size[0]; x++) {
      const struct bin *bin =
          &plot->values[y * plot->bins[1] / plot->size[1] * plot->bins[0] + x * plot->bins[0] / plot->size[0]];
      if (plot->has_gaps && isnan(bin->sum)) continue;
      canvas_fill(&plot->canvas, LEFT + x, row, 1, 1, colour_of(share_of(plot, bin->sum / bin->count)));
    }
    canvas_fill(&plot->canvas, bar, row, BAR, 1, colour_of(y / (plot->size[1] - 1.0)));
  }
  label_values(plot, bar + BAR + GAP, 0);
  label_axis(plot, 1);
}

static int row_of(const struct plot *plot, double value) {
  return TOP + (int)lround((1 - fmin(fmax(share_of(plot, value), 0), 1)) * plot->size[1]);
}

/* Each column of pixels joins the last one's value to all of its own. */
static void draw_curve(struct plot *plot) {
  for (int line = 0; line <= 4; line++)
    canvas_fill(&plot->canvas, LEFT, TOP + plot->size[1] * line / 4, plot->size[0], 1, GRID_COLOUR);
  double previous = NAN;
  for (int x = 0; x < plot->size[0]; x++) {
    double place = (double)x * (plot->bins[0] - 1) / (plot->size[0] - 1), share = place - floor(place);
    const struct bin *bin = &plot->values[(int)place], *next = &plot->values[(int)ceil(place)];
    double value = (1 - share) * bin->sum / bin->count + share * next->sum / next->count;
    int top = row_of(plot, fmax(previous, bin->count > 1 ? bin->most : value)),
        bottom = row_of(plot, fmin(previous, bin->count > 1 ? bin->least : value));
    if (isfinite(value)) canvas_fill(&plot->canvas, LEFT + x, top - 1, 2, bottom - top + 2, CURVE_COLOUR);
    previous = value;
  }
  label_values(plot, LEFT - GAP, 2);
}

void write_picture(struct arena *scratch, const char *path, const struct output_variable *variable, double time,
                   const double range[2], const struct array_source *source) {
  struct plot plot = {.axes = variable->axes,
                      .size = {LONGER_SIDE, CURVE_HEIGHT},
                      .lo = INFINITY,
                      .hi = -INFINITY,
                      .has_gaps = variable->has_gaps};
  bool map = source->dimensions == 2;
  for (int axis = 0; axis < 2; axis++) {
    double aspect = !map ? 1
                         : (double)plot.axes[axis].count * plot.axes[axis].spacing /
                               ((double)plot.axes[!axis].count * plot.axes[!axis].spacing);
    if (map) plot.size[axis] = (int)fmax(round(LONGER_SIDE * fmin(aspect, 1)), SHORTEST_SIDE);
    plot.bins[axis] = (int)LESSER(box_size(&source->box, axis), plot.size[axis]);
  }
  plot.values = NEW(scratch, struct bin, (size_t)plot.bins[0] * plot.bins[1]);
  plot.canvas =
      canvas_new(scratch, LEFT + plot.size[0] + (map ? LEFT + BAR + 2 * GAP : 3 * GAP), TOP + plot.size[1] + BOTTOM);
  read_bins(&plot, source);
  choose_range(&plot, range);
  (map ? draw_map : draw_curve)(&plot);
  label_axis(&plot, 0);
  canvas_write(&plot.canvas, LEFT, GAP, 0, format(scratch, "%s at t = %.6g", variable->name, time));
  canvas_save(&plot.canvas, path, format(scratch, "%s at t = %.17g", variable->name, time));
}
