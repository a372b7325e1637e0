/* Line streaming: the tile's kernel, with each value's recent cells in a ring in shared memory. */
#include "codelets/gpu/tile.h"

static const char *along_x(const struct site *site, int value, const struct instruction *read, const char *at) {
  (void)read;
  return format(site->emitter->arena, "shared[%s]", ring_index(site->context, value, at));
}

static void publish(const struct patch *patch, int value, int age, int cell) {
  const char *at = plus(patch->emitter->arena, "front",
                        cell_ahead(patch->tiling, cell, patch->tiling->flow.values[value].lag + age));
  text_line(patch->emitter->text, "shared[%s] = %s;", ring_index(patch, value, at),
            register_element(patch, value, age, cell));
}

static void emit(struct emitter *emitter) {
  static const struct tile_style style = {.exchange = {own_element, along_x, publish}, .locate = locate_in_box};
  emit_gpu_tile(emitter, &style, NULL);
}

const struct generator line_generator = {.emit = emit};
