/* A page to draw on, which cairo writes as PNG, SVG or PDF. Its units are a PNG's pixels, from the top left. */
#ifndef IO_PICTURES_CANVAS_H
#define IO_PICTURES_CANVAS_H

#include "support/text.h"
#include "support/vector2.h"

#include <stdint.h>

enum { INK = 0x202020, FONT_SIZE = 13 };

struct rectangle {
  double left, top, width, height;
};

/* Why this build cannot draw, or NULL. */
const char *pictures_unavailable(void);

/* The path's extension picks the format. The file appears when it is saved, or never. */
struct canvas *canvas_open(struct arena *arena, const char *path, int width, int height, const char *title);
void canvas_save(struct canvas *canvas);

/* A point that is not finite breaks the line. `clip` may be NULL. */
void canvas_line(struct canvas *canvas, const struct vector2 *points, int count, uint32_t colour, double width,
                 const struct rectangle *clip);
/* `anchor` says where in the text's box `at` lies, from 0 to 1 along it and down it. */
void canvas_text(struct canvas *canvas, struct vector2 at, struct vector2 anchor, bool runs_up, const char *text);
/* Rows of 0xAARRGGBB from the top, each either opaque or 0. */
void canvas_image(struct canvas *canvas, struct rectangle place, uint32_t *pixels, int width, int height);

#endif
