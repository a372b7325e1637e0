/* Plane streaming, by a workgroup or a team: the tile's kernel, with the edges of patches in shared memory. */
#include "codelets/gpu/tile.h"

/* A team's threads are numbered through all its workgroups, so a neighbour is a fixed count of threads away. */
static const char *plane_element(const struct patch *patch, int value, int age, struct owner owner) {
  const struct gpu_tiling *tiling = patch->tiling;
  struct arena *arena = patch->emitter->arena;
  const char *index = plane_index(patch, value, age, owner.cell);
  int away = owner.threads[0] + owner.threads[1] * patch->emitter->group->shape.threads[0],
      all = tiling->team * tiling->threads;
  if (tiling->team == 1 || !owner.threads[tiling->team_axis])
    return format(arena, "shared[%s]", folded(arena, "%s + thread + %d", index, away));
  const char *other = format(arena, "(unsigned)(team_thread + %" PRId64 ") %% %d", wrap_index(away, all), all);
  return format(arena, "(HELD_BY(%s / %d) + %s %% %d)[%s]", other, tiling->threads, other, tiling->threads, index);
}

static const char *element(struct patch *patch, int value, int age, const struct instruction *read,
                           const int64_t offset[AXES]) {
  (void)read;
  struct owner owner = owner_at(patch, offset);
  return owner.threads[0] || owner.threads[1] ? plane_element(patch, value, age, owner)
                                              : register_element(patch, value, age, owner.cell);
}

/* Without a cluster, the threads at either end of a workgroup also post their cells for its neighbours. */
static void publish(const struct patch *patch, int value, int age, int cell) {
  const struct gpu_tiling *tiling = patch->tiling;
  publish_in_plane(patch, value, age, cell);
  if (!posts_cells(&patch->emitter->group->shape)) return;
  const char *at_end =
      format(patch->emitter->arena, "thread < %d || thread >= %d", tiling->padding, tiling->threads - tiling->padding);
  emit_plane_copy(patch, at_end, "posted", value, age, cell);
}

static void emit(struct emitter *emitter) {
  static const struct tile_style style = {.exchange = {.element = element, .publish = publish},
                                          .locate = locate_in_box};
  emit_gpu_tile(emitter, &style, NULL);
}

const struct generator plane_generator = {.emit = emit};
