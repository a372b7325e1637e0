/* Pixels, rectangles and lettering, written as PNG. */
#ifndef IO_PICTURES_CANVAS_H
#define IO_PICTURES_CANVAS_H

#include "support/text.h"

#include <stdint.h>

enum { WHITE = 0xffffff, INK = 0x202020, LETTER_WIDTH = 12, LETTER_HEIGHT = 14 };

struct canvas {
  struct arena *arena;
  int width, height;
  unsigned char *pixels; /* red, green and blue, from the top left */
};

struct canvas canvas_new(struct arena *arena, int width, int height);
void canvas_fill(struct canvas *canvas, int left, int top, int width, int height, uint32_t colour);
/* `anchor` is 0, 1 or 2 where x is the text's left end, middle or right end. Capitals are drawn small. */
void canvas_write(struct canvas *canvas, int x, int top, int anchor, const char *text);
/* The caption goes into the file as its title. */
void canvas_save(const struct canvas *canvas, const char *path, const char *caption);

#endif
