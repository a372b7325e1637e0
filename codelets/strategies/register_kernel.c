/* Register streaming: the tile's kernel, with other threads' cells by shuffle. */
#include "codelets/gpu/tile.h"

static const char *shuffled(struct patch *patch, int value, int age, struct owner owner) {
  int key[] = {value, age, owner.cell, owner.threads[0]};
  int number = table_get(&patch->shuffled, key, sizeof key);
  if (number < 0) {
    number = (int)patch->shuffled.count;
    table_put(&patch->shuffled, key, sizeof key, number);
    text_line(patch->shuffles, "const real near%d = st_shuffle(%s, %d);", number,
              register_element(patch, value, age, owner.cell), owner.threads[0]);
  }
  return format(patch->emitter->arena, "near%d", number);
}

static const char *element(struct patch *patch, int value, int age, const struct instruction *read,
                           const int64_t offset[AXES]) {
  (void)read;
  struct owner owner = owner_at(patch, offset);
  return owner.threads[0] || owner.threads[1] ? shuffled(patch, value, age, owner)
                                              : register_element(patch, value, age, owner.cell);
}

static void emit(struct emitter *emitter) {
  static const struct tile_style style = {.exchange = {.element = element}, .locate = locate_in_box};
  emit_gpu_tile(emitter, &style, NULL);
}

const struct generator register_generator = {.emit = emit};
