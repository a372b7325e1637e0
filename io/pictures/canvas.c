#include "io/pictures/canvas.h"

#include "config.h"
#include "io/files/safety.h"
#include "io/pictures/picture.h"

#include <ctype.h>
#include <string.h>

enum { DOT = 2, GLYPH_STRIDE = 6 };

/* Rows of five dots, from the top. */
static const char *const GLYPHS[128] = {
    ['0'] = ".###. #...# #..## #.#.# ##..# #...# .###.",
    ['1'] = "..#.. .##.. ..#.. ..#.. ..#.. ..#.. .###.",
    ['2'] = ".###. #...# ....# ..##. .#... #.... #####",
    ['3'] = "####. ....# ....# .###. ....# ....# ####.",
    ['4'] = "#..#. #..#. #..#. ##### ...#. ...#. ...#.",
    ['5'] = "##### #.... ####. ....# ....# ....# ####.",
    ['6'] = ".###. #.... #.... ####. #...# #...# .###.",
    ['7'] = "##### ....# ...#. ..#.. ..#.. ..#.. ..#..",
    ['8'] = ".###. #...# #...# .###. #...# #...# .###.",
    ['9'] = ".###. #...# #...# .#### ....# ....# .###.",
    ['+'] = "..... ..#.. ..#.. ##### ..#.. ..#.. .....",
    ['-'] = "..... ..... ..... ##### ..... ..... .....",
    ['.'] = "..... ..... ..... ..... ..... .##.. .##..",
    ['='] = "..... ..... ##### ..... ##### ..... .....",
    ['_'] = "..... ..... ..... ..... ..... ..... #####",
    ['a'] = "..... ..... .###. ....# .#### #...# .####",
    ['b'] = "#.... #.... ####. #...# #...# #...# ####.",
    ['c'] = "..... ..... .#### #.... #.... #.... .####",
    ['d'] = "....# ....# .#### #...# #...# #...# .####",
    ['e'] = "..... ..... .###. #...# ##### #.... .####",
    ['f'] = "..### .#... ####. .#... .#... .#... .#...",
    ['g'] = "..... ..... .#### #...# #...# #...# .#### ....# ####.",
    ['h'] = "#.... #.... ####. #...# #...# #...# #...#",
    ['i'] = "..#.. ..... .##.. ..#.. ..#.. ..#.. .###.",
    ['j'] = "...#. ..... ..##. ...#. ...#. ...#. ...#. ...#. ###..",
    ['k'] = "#.... #.... #..#. #.#.. ###.. #..#. #...#",
    ['l'] = ".##.. ..#.. ..#.. ..#.. ..#.. ..#.. ...##",
    ['m'] = "..... ..... ####. #.#.# #.#.# #.#.# #.#.#",
    ['n'] = "..... ..... ####. #...# #...# #...# #...#",
    ['o'] = "..... ..... .###. #...# #...# #...# .###.",
    ['p'] = "..... ..... ####. #...# #...# #...# ####. #.... #....",
    ['q'] = "..... ..... .#### #...# #...# #...# .#### ....# ....#",
    ['r'] = "..... ..... #.### ##... #.... #.... #....",
    ['s'] = "..... ..... .#### #.... .###. ....# ####.",
    ['t'] = ".#... .#... ####. .#... .#... .#... ..###",
    ['u'] = "..... ..... #...# #...# #...# #...# .####",
    ['v'] = "..... ..... #...# #...# .#.#. .#.#. ..#..",
    ['w'] = "..... ..... #...# #...# #.#.# #.#.# .#.#.",
    ['x'] = "..... ..... #...# .#.#. ..#.. .#.#. #...#",
    ['y'] = "..... ..... #...# #...# #...# #...# .#### ....# ####.",
    ['z'] = "..... ..... ##### ...#. ..#.. .#... #####",
};

struct canvas canvas_new(struct arena *arena, int width, int height) {
  struct canvas canvas = {arena, width, height, NEW(arena, unsigned char, (size_t)3 * width * height)};
  canvas_fill(&canvas, 0, 0, width, height, WHITE);
  return canvas;
}

void canvas_fill(struct canvas *canvas, int left, int top, int width, int height, uint32_t colour) {
  for (int y = GREATER(top, 0); y < LESSER(top + height, canvas->height); y++)
    for (int x = GREATER(left, 0); x < LESSER(left + width, canvas->width); x++)
      for (int channel = 0; channel < 3; channel++)
        canvas->pixels[3 * (y * canvas->width + x) + channel] = colour >> (16 - 8 * channel);
}

void canvas_write(struct canvas *canvas, int x, int top, int anchor, const char *text) {
  for (x -= anchor * (int)strlen(text) * LETTER_WIDTH / 2; *text; text++, x += LETTER_WIDTH) {
    const char *glyph = GLYPHS[tolower(*text & 127)];
    for (int dot = 0; glyph && glyph[dot]; dot++)
      if (glyph[dot] == '#')
        canvas_fill(canvas, x + dot % GLYPH_STRIDE * DOT, top + dot / GLYPH_STRIDE * DOT, DOT, DOT, INK);
  }
}

#ifdef HAVE_PNG
#include <png.h>

const char *pictures_unavailable(void) { return NULL; }

static void on_error(png_structp png, png_const_charp message) {
  (void)message;
  png_longjmp(png, 1);
}

static bool encode(const struct canvas *canvas, png_structp png, png_infop info, FILE *file, const char *caption) {
  if (setjmp(png_jmpbuf(png))) return false;
  png_init_io(png, file);
  png_set_IHDR(png, info, canvas->width, canvas->height, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_text(png, info,
               &(png_text){.compression = PNG_TEXT_COMPRESSION_NONE, .key = "Title", .text = (char *)caption}, 1);
  png_write_info(png, info);
  for (size_t y = 0; y < (size_t)canvas->height; y++) png_write_row(png, canvas->pixels + 3 * y * canvas->width);
  png_write_end(png, NULL);
  return true;
}

void canvas_save(const struct canvas *canvas, const char *path, const char *caption) {
  struct draft *draft = draft_open(canvas->arena, path);
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, NULL);
  png_infop info = png_create_info_struct(png);
  bool encoded = info && encode(canvas, png, info, draft->file, caption);
  png_destroy_write_struct(&png, &info);
  if (!encoded) cannot_write(canvas->arena, path);
  draft_commit(draft, false);
}

#else

const char *pictures_unavailable(void) { return "this stpipe was built without libpng"; }

void canvas_save(const struct canvas *canvas, const char *path, const char *caption) {
  fail(canvas->arena->error, FAULT_MACHINE, "cannot write %s, %s: %s", path, caption, pictures_unavailable());
}

#endif
