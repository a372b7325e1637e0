/* NumPy's file format, version 1.0. */
#include "io/arrays/array.h"

#include "io/files/safety.h"

#include <inttypes.h>

static struct text header(struct arena *arena, const struct array_source *source) {
  enum { PREFIX = 10, ALIGNMENT = 64 };
  struct text text = text_new(arena);
  text_append(&text, "\x93NUMPY\x01\x00\x00\x00", PREFIX);
  text_print(&text, "{'descr': '%cf%d', 'fortran_order': False, 'shape': (",
             __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', source->single ? 4 : 8);
  for (int axis = source->dimensions - 1; axis >= 0; axis--)
    text_print(&text, "%" PRId64 ", ", box_size(&source->box, axis));
  text_print(&text, "), }");
  text_print(&text, "%*s\n", (int)(ALIGNMENT - 1 - text.length % ALIGNMENT), "");
  text.chars[PREFIX - 2] = (char)(text.length - PREFIX);
  return text;
}

void write_npy(struct arena *arena, const char *path, const struct array_source *source) {
  struct arena *scratch = arena_child(arena);
  struct text start = header(scratch, source);
  struct draft *draft = draft_open(scratch, path);
  bool written = fwrite(start.chars, start.length, 1, draft->file);
  for (struct box piece = EMPTY_BOX; written && next_piece(&source->box, &piece);)
    written = fwrite(source->read(source, piece), box_volume(&piece) * (source->single ? 4 : 8), 1, draft->file);
  draft_commit(draft, false);
  arena_clear(scratch);
}
