#include "io/pictures/chart.h"

#include "io/pictures/canvas.h"

enum { ABOVE = 38, BELOW = 52, GAP = 8, TICK = 4, BAR = 16, KEY = 22, LINE = 20, LETTER = 8, RULING = 0xe4e4e4 };

/* The page's size must be known before anything on it can be measured, so text is reckoned by its letters. */
static int text_width(const char *text) {
  int letters = 0;
  for (; text && *text; text++) letters += (*text & 0xc0) != 0x80;
  return LETTER * letters;
}

static int widest(tick_list ticks) {
  int width = 0;
  for (int i = 0; i < ticks.count; i++) width = GREATER(width, text_width(ticks.at[i].text));
  return width;
}

static tick_list upright_ticks(struct arena *arena, struct span span, int height) {
  return round_ticks(arena, span, GREATER(LESSER(height / 32, 8), 3));
}

static tick_list level_ticks(struct arena *arena, struct span span, int width) {
  int room = GREATER(widest(round_ticks(arena, span, 10)) + 2 * GAP, 56);
  return round_ticks(arena, span, GREATER(width / room, 2));
}

/* Beside an upright axis, for its ticks and its label. */
static int axis_room(struct arena *arena, struct span span, int height) {
  return TICK + GAP + widest(upright_ticks(arena, span, height)) + LINE + GAP;
}

static int room_at_right(struct arena *arena, const struct chart *chart) {
  if (chart->raster) return 2 * GAP + BAR + axis_room(arena, chart->colours.span, chart->size[1]);
  int room = 4 * GAP;
  for (int i = 0; i < chart->curve_count; i++)
    if (chart->curves[i].name) room = GREATER(room, 4 * GAP + KEY + text_width(chart->curves[i].name));
  return room;
}

static void rule(struct canvas *canvas, struct vector2 from, struct vector2 to, uint32_t colour) {
  const struct vector2 ends[] = {{floor(from.x) + 0.5, floor(from.y) + 0.5}, {floor(to.x) + 0.5, floor(to.y) + 0.5}};
  canvas_line(canvas, ends, 2, colour, 1, NULL);
}

static void outline(struct canvas *canvas, struct rectangle box) {
  double left = box.left - 0.5, top = box.top - 0.5, right = left + box.width + 1, bottom = top + box.height + 1;
  canvas_line(canvas, (struct vector2[]){{left, top}, {right, top}, {right, bottom}, {left, bottom}, {left, top}}, 5,
              INK, 1, NULL);
}

/* `outward` is -1 on a box's left side, and 1 on its right. */
static void draw_upright_axis(struct arena *arena, struct canvas *canvas, struct rectangle box,
                              const struct scale *scale, int outward, bool is_ruled) {
  tick_list ticks = upright_ticks(arena, scale->span, (int)box.height);
  double x = outward < 0 ? box.left - 1 : box.left + box.width;
  for (int i = 0; i < ticks.count; i++) {
    double y = box.top + (1 - scale_share(scale, ticks.at[i].number)) * (box.height + 1) - 0.75;
    if (is_ruled) rule(canvas, (struct vector2){x, y}, (struct vector2){x + box.width, y}, RULING);
    rule(canvas, (struct vector2){x, y}, (struct vector2){x + outward * TICK, y}, INK);
    canvas_text(canvas, (struct vector2){x + outward * (TICK + GAP / 2.0), y}, (struct vector2){outward < 0, 0.5},
                false, ticks.at[i].text);
  }
  canvas_text(canvas,
              (struct vector2){x + outward * (TICK + GAP + widest(ticks) + LINE / 2.0), box.top + box.height / 2},
              (struct vector2){0.5, 0.5}, true, scale->label);
}

static void draw_level_axis(struct arena *arena, struct canvas *canvas, struct rectangle box, const struct scale *scale,
                            bool is_ruled) {
  tick_list ticks = level_ticks(arena, scale->span, (int)box.width);
  double y = box.top + box.height;
  for (int i = 0; i < ticks.count; i++) {
    double x = box.left + scale_share(scale, ticks.at[i].number) * (box.width + 0.5) - 0.25;
    if (is_ruled) rule(canvas, (struct vector2){x, box.top}, (struct vector2){x, y}, RULING);
    rule(canvas, (struct vector2){x, y}, (struct vector2){x, y + TICK}, INK);
    canvas_text(canvas, (struct vector2){x, y + TICK + GAP}, (struct vector2){0.5, 0}, false, ticks.at[i].text);
  }
  canvas_text(canvas, (struct vector2){box.left + box.width / 2, y + TICK + GAP + LINE}, (struct vector2){0.5, 0},
              false, scale->label);
}

static uint32_t opaque(uint32_t colour) { return 0xff000000 | colour; }

static void draw_map(struct arena *arena, struct canvas *canvas, struct rectangle box, const struct chart *chart) {
  const struct raster *raster = chart->raster;
  int width = raster->size[0], height = raster->size[1];
  uint32_t *image = NEW(arena, uint32_t, (size_t)width * height);
  for (int row = 0; row < height; row++)
    for (int x = 0; x < width; x++) {
      struct pixel pixel = raster->pixels[(chart->axes[1].is_reversed ? row : height - 1 - row) * width + x];
      if (pixel.count) image[row * width + x] = opaque(colour_in(chart->colours.span, pixel.sum / pixel.count));
    }
  canvas_image(canvas, box, image, width, height);
}

static void draw_bar(struct arena *arena, struct canvas *canvas, struct rectangle box, const struct scale *colours) {
  struct rectangle bar = {box.left + box.width + 2 * GAP, box.top, BAR, box.height};
  int height = (int)box.height;
  uint32_t *image = NEW(arena, uint32_t, (size_t)BAR * height);
  for (int row = 0; row < height; row++) {
    double share = (row + 0.5) / height, number = share * colours->span.lo + (1 - share) * colours->span.hi;
    for (int x = 0; x < BAR; x++) image[row * BAR + x] = opaque(colour_in(colours->span, number));
  }
  canvas_image(canvas, bar, image, BAR, height);
  outline(canvas, bar);
  draw_upright_axis(arena, canvas, bar, colours, 1, false);
}

/* cairo's coordinates have a small range, so points far outside the axes are brought nearer. */
static double place_on(const struct scale *scale, double number) {
  return isfinite(number) ? fmin(fmax(scale_share(scale, number), -100), 100) : NAN;
}

static void draw_curve(struct arena *arena, struct canvas *canvas, struct rectangle box, const struct chart *chart,
                       int index) {
  const double thickness = 1.5;
  const struct curve *curve = &chart->curves[index];
  struct vector2 *points = NEW(arena, struct vector2, curve->points.count);
  for (int i = 0; i < curve->points.count; i++)
    points[i] = (struct vector2){box.left + place_on(&chart->axes[0], curve->points.at[i].x) * box.width,
                                 box.top + (1 - place_on(&chart->axes[1], curve->points.at[i].y)) * box.height};
  canvas_line(canvas, points, curve->points.count, curve_colour(index), thickness, &box);
  if (!curve->name) return;
  struct vector2 key = {box.left + box.width + 2 * GAP, box.top + LINE * (index + 0.5)};
  canvas_line(canvas, (struct vector2[]){key, {key.x + KEY, key.y}}, 2, curve_colour(index), 2, NULL);
  canvas_text(canvas, (struct vector2){key.x + KEY + GAP, key.y}, (struct vector2){0, 0.5}, false, curve->name);
}

static void draw_chart(struct arena *arena, struct canvas *canvas, struct rectangle box, const struct chart *chart) {
  draw_level_axis(arena, canvas, box, &chart->axes[0], !chart->raster);
  draw_upright_axis(arena, canvas, box, &chart->axes[1], -1, !chart->raster);
  if (chart->raster) draw_map(arena, canvas, box, chart);
  if (chart->raster) draw_bar(arena, canvas, box, &chart->colours);
  for (int i = 0; i < chart->curve_count; i++) draw_curve(arena, canvas, box, chart, i);
  outline(canvas, box);
  canvas_text(canvas, (struct vector2){box.left, box.top - 1.5 * GAP}, (struct vector2){0, 1}, false, chart->title);
}

void write_charts(struct arena *scratch, const char *path, const char *title, const struct chart *charts, int count) {
  enum { WIDEST_TITLE = 2000 };
  int left = 0, rest = 0, height = 0;
  for (const struct chart *chart = charts; chart < charts + count; chart++) {
    left = GREATER(left, axis_room(scratch, chart->axes[1].span, chart->size[1]));
    rest = GREATER(rest, chart->size[0] + room_at_right(scratch, chart));
    rest = GREATER(rest, LESSER(text_width(chart->title), WIDEST_TITLE));
    height += ABOVE + chart->size[1] + BELOW;
  }
  struct canvas *canvas = canvas_open(scratch, path, left + rest, height, title);
  for (int i = 0, top = ABOVE; i < count; top += charts[i++].size[1] + BELOW + ABOVE)
    draw_chart(scratch, canvas, (struct rectangle){left, top, charts[i].size[0], charts[i].size[1]}, &charts[i]);
  canvas_save(canvas);
}
