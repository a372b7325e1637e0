#include "io/pictures/canvas.h"

#include "config.h"
#include "io/files/safety.h"

#ifdef HAVE_CAIRO
#include <arpa/inet.h>
#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <string.h>
#include <strings.h>

enum { PNG_HEADER_BYTES = 33 };

struct canvas {
  struct draft *draft;
  const char *title;
  cairo_t *cairo;
  bool is_png;
  struct text bytes;
  bool is_short; /* of memory for them */
};

const char *pictures_unavailable(void) { return NULL; }

struct delivery {
  struct text *bytes;
  const unsigned char *data;
  unsigned length;
};

static void append_bytes(void *context) {
  const struct delivery *delivery = context;
  text_append(delivery->bytes, (const char *)delivery->data, delivery->length);
}

/* cairo calls this, so it does not unwind. */
static cairo_status_t take_bytes(void *context, const unsigned char *data, unsigned length) {
  struct canvas *canvas = context;
  canvas->is_short |=
      !attempt(canvas->bytes.arena->error, append_bytes, &(struct delivery){&canvas->bytes, data, length});
  return canvas->is_short ? CAIRO_STATUS_WRITE_ERROR : CAIRO_STATUS_SUCCESS;
}

static cairo_surface_t *new_surface(struct canvas *canvas, const char *extension, int width, int height) {
  if (canvas->is_png) return cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
  if (!strcasecmp(extension, ".svg")) return cairo_svg_surface_create_for_stream(take_bytes, canvas, width, height);
  cairo_surface_t *surface = cairo_pdf_surface_create_for_stream(take_bytes, canvas, width, height);
  cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_TITLE, canvas->title);
  /* So that a repeated run writes the same bytes. */
  cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, "");
  return surface;
}

static void destroy(void *cairo) { cairo_destroy(cairo); }

static void set_colour(cairo_t *cairo, uint32_t colour) {
  cairo_set_source_rgb(cairo, (colour >> 16 & 255) / 255.0, (colour >> 8 & 255) / 255.0, (colour & 255) / 255.0);
}

static void set_font(cairo_t *cairo) {
  cairo_font_options_t *options = cairo_font_options_create();
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_set_font_options(cairo, options);
  cairo_font_options_destroy(options);
  cairo_select_font_face(cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(cairo, FONT_SIZE);
}

struct canvas *canvas_open(struct arena *arena, const char *path, int width, int height, const char *title) {
  const char *extension = strrchr(path, '.');
  struct canvas *canvas = NEW(arena, struct canvas, 1);
  *canvas = (struct canvas){draft_open(arena, path), title, .is_png = !strcasecmp(extension, ".png"), text_new(arena)};
  cairo_surface_t *surface = new_surface(canvas, extension, width, height);
  canvas->cairo = cairo_create(surface);
  cairo_surface_destroy(surface);
  arena_defer(arena, destroy, canvas->cairo);
  set_colour(canvas->cairo, 0xffffff);
  cairo_paint(canvas->cairo);
  set_font(canvas->cairo);
  cairo_set_line_join(canvas->cairo, CAIRO_LINE_JOIN_ROUND);
  cairo_set_line_cap(canvas->cairo, CAIRO_LINE_CAP_SQUARE);
  return canvas;
}

static uint32_t png_checksum(const char *bytes, size_t length) {
  uint32_t sum = ~0U;
  for (size_t i = 0; i < length; i++) {
    sum ^= (unsigned char)bytes[i];
    for (int bit = 0; bit < 8; bit++) sum = sum >> 1 ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return ~sum;
}

/* cairo gives a PNG no title, so its chunk is put in after the header. */
static void write_png_title(const struct canvas *canvas) {
  struct text chunk = text_new(canvas->bytes.arena);
  text_print(&chunk, "tEXtTitle%c%s", '\0', canvas->title);
  fwrite(&(uint32_t){htonl(chunk.length - 4)}, 4, 1, canvas->draft->file);
  fwrite(chunk.chars, 1, chunk.length, canvas->draft->file);
  fwrite(&(uint32_t){htonl(png_checksum(chunk.chars, chunk.length))}, 4, 1, canvas->draft->file);
}

void canvas_save(struct canvas *canvas) {
  cairo_surface_t *surface = cairo_get_target(canvas->cairo);
  cairo_status_t status = cairo_status(canvas->cairo);
  if (!status && canvas->is_png) status = cairo_surface_write_to_png_stream(surface, take_bytes, canvas);
  cairo_surface_finish(surface);
  if (!status) status = canvas->is_short ? CAIRO_STATUS_NO_MEMORY : cairo_surface_status(surface);
  if (status)
    fail(canvas->bytes.arena->error, FAULT_MACHINE, "cannot draw %s: %s", canvas->draft->final_path,
         cairo_status_to_string(status));
  size_t header = canvas->is_png ? PNG_HEADER_BYTES : 0;
  fwrite(canvas->bytes.chars, 1, header, canvas->draft->file);
  if (canvas->is_png) write_png_title(canvas);
  fwrite(canvas->bytes.chars + header, 1, canvas->bytes.length - header, canvas->draft->file);
  draft_commit(canvas->draft, false);
}

void canvas_line(struct canvas *canvas, const struct vector2 *points, int count, uint32_t colour, double width,
                 const struct rectangle *clip) {
  cairo_t *cairo = canvas->cairo;
  cairo_save(cairo);
  if (clip) {
    cairo_rectangle(cairo, clip->left, clip->top, clip->width, clip->height);
    cairo_clip(cairo);
  }
  for (int i = 0; i < count; i++)
    if (isfinite(points[i].x + points[i].y)) cairo_line_to(cairo, points[i].x, points[i].y);
    else cairo_new_sub_path(cairo);
  set_colour(cairo, colour);
  cairo_set_line_width(cairo, width);
  cairo_stroke(cairo);
  cairo_restore(cairo);
}

void canvas_text(struct canvas *canvas, struct vector2 at, struct vector2 anchor, bool runs_up, const char *text) {
  const double digit_height = 0.73 * FONT_SIZE;
  cairo_t *cairo = canvas->cairo;
  cairo_text_extents_t extents;
  cairo_save(cairo);
  cairo_translate(cairo, at.x, at.y);
  if (runs_up) cairo_transform(cairo, &(cairo_matrix_t){.yx = -1, .xy = 1});
  cairo_text_extents(cairo, text, &extents);
  cairo_move_to(cairo, -anchor.x * extents.x_advance, (1 - anchor.y) * digit_height);
  set_colour(cairo, INK);
  cairo_show_text(cairo, text);
  cairo_new_path(cairo);
  cairo_restore(cairo);
}

void canvas_image(struct canvas *canvas, struct rectangle place, uint32_t *pixels, int width, int height) {
  cairo_t *cairo = canvas->cairo;
  cairo_surface_t *image =
      cairo_image_surface_create_for_data((unsigned char *)pixels, CAIRO_FORMAT_ARGB32, width, height, 4 * width);
  cairo_save(cairo);
  cairo_translate(cairo, place.left, place.top);
  cairo_scale(cairo, place.width / width, place.height / height);
  cairo_set_source_surface(cairo, image, 0, 0);
  cairo_pattern_set_filter(cairo_get_source(cairo), CAIRO_FILTER_NEAREST);
  cairo_paint(cairo);
  cairo_restore(cairo);
  cairo_surface_destroy(image);
}

#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

const char *pictures_unavailable(void) { return "this stpipe was built without cairo"; }

struct canvas *canvas_open(struct arena *arena, const char *path, int width, int height, const char *title) {
  fail(arena->error, FAULT_MACHINE, "cannot write %s: %s", path, pictures_unavailable());
}

void canvas_save(struct canvas *canvas) {}
void canvas_line(struct canvas *canvas, const struct vector2 *points, int count, uint32_t colour, double width,
                 const struct rectangle *clip) {}
void canvas_text(struct canvas *canvas, struct vector2 at, struct vector2 anchor, bool runs_up, const char *text) {}
void canvas_image(struct canvas *canvas, struct rectangle place, uint32_t *pixels, int width, int height) {}

#endif
