#include "io/pictures/raster.h"

/* The pixels from `first` up to `end`. */
struct run {
  int first, end;
};

struct raster *raster_new(struct arena *arena, const struct span extent[2], const int size[2]) {
  struct raster raster = {
      {extent[0], extent[1]}, {size[0], size[1]}, NEW(arena, struct pixel, (size_t)size[0] * size[1]), EMPTY_SPAN};
  return arena_copy(arena, &raster, sizeof raster);
}

static double in_pixels(const struct raster *raster, int axis, double position) {
  struct span extent = raster->extent[axis];
  return fmin(fmax((position - extent.lo) / (extent.hi - extent.lo), 0), 1) * raster->size[axis];
}

static double pixel_centre(const struct raster *raster, int axis, int pixel) {
  struct span extent = raster->extent[axis];
  return extent.lo + (pixel + 0.5) / raster->size[axis] * (extent.hi - extent.lo);
}

/* Those whose centres a cell covers; or if it is thinner than a pixel, the one in which it lies. */
static struct run pixels_of(const struct raster *raster, int axis, double lo, double hi) {
  double from = in_pixels(raster, axis, lo), to = in_pixels(raster, axis, hi);
  struct run run = {(int)ceil(from - 0.5), (int)ceil(to - 0.5)};
  if (run.first < run.end) return run;
  int middle = LESSER((int)((from + to) / 2), raster->size[axis] - 1);
  return (struct run){middle, middle + 1};
}

static void paint(struct raster *raster, int x, int y, double value) {
  struct pixel *pixel = &raster->pixels[y * raster->size[0] + x];
  *pixel = (struct pixel){pixel->sum + value, pixel->count + 1};
}

void raster_paint_cells(struct arena *scratch, struct raster *raster, const double *const edges[2],
                        const struct array_source *source) {
  struct run *runs[2];
  for (int axis = 0; axis < 2; axis++) {
    runs[axis] = NEW(scratch, struct run, box_size(&source->box, axis));
    for (int64_t i = 0; i < box_size(&source->box, axis); i++)
      runs[axis][i] =
          pixels_of(raster, axis, fmin(edges[axis][i], edges[axis][i + 1]), fmax(edges[axis][i], edges[axis][i + 1]));
  }
  for (struct box piece = EMPTY_BOX; next_piece(&source->box, &piece);) {
    const void *data = source->read(source, piece);
    int64_t index = 0;
    FOR_POINTS(point, piece) {
      double value = array_element(data, source->single, index++);
      raster->values = span_with(raster->values, value);
      for (int y = runs[1][point[1]].first; y < runs[1][point[1]].end; y++)
        for (int x = runs[0][point[0]].first; x < runs[0][point[0]].end; x++) paint(raster, x, y, value);
    }
  }
}

/* An edge is taken from its lower end, so that its two cells agree on who has a pixel. */
static bool holds(const struct vector2 *corners, int count, double x, double y) {
  bool inside = false;
  for (int i = 0; i < count; i++) {
    bool rises = corners[i].y < corners[(i + 1) % count].y;
    struct vector2 a = corners[(i + !rises) % count], b = corners[(i + rises) % count];
    inside ^= a.y <= y && y < b.y && x < a.x + (y - a.y) / (b.y - a.y) * (b.x - a.x);
  }
  return inside;
}

void raster_paint_polygon(struct raster *raster, const struct vector2 *corners, int count, double value) {
  struct run near[2];
  for (int axis = 0; axis < 2; axis++) {
    struct span span = EMPTY_SPAN;
    for (int i = 0; i < count; i++) span = span_with(span, vector_component(corners[i], axis));
    near[axis] = pixels_of(raster, axis, span.lo, span.hi);
  }
  raster->values = span_with(raster->values, value);
  for (int y = near[1].first; y < near[1].end; y++)
    for (int x = near[0].first; x < near[0].end; x++)
      if (holds(corners, count, pixel_centre(raster, 0, x), pixel_centre(raster, 1, y))) paint(raster, x, y, value);
}
