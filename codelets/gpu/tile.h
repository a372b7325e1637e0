/* The GPU's fused kernel, for every way of exchanging cells. A thread's patch starts at x, y; `front` is where the
 * march has got to. Whatever lies in the halo or beyond a wall is computed anyway, and never kept. */
#ifndef CODELETS_GPU_TILE_H
#define CODELETS_GPU_TILE_H

#include "codelets/gpu/exchange.h"

struct tile_emitter {
  struct emitter *emitter;
  struct arena *arena;
  struct text *text;
  const struct group *group;
  const struct shape *shape;
  const struct gpu_tiling *tiling;
  const struct flow *flow;
  const struct tile_style *style;
  const void *context; /* the strategy's */
};

struct tile_style {
  struct exchange_style exchange;
  /* Declares `thread`, the tile's corner, and for each vector of a patch its `column` and whether it is `kept`. */
  void (*locate)(const struct tile_emitter *tile);
  /* For a tile that is no box: a cell's index along an axis across the march, and the test that no wall is near. */
  const char *(*position)(const struct tile_emitter *tile, int cell, int axis);
  const char *(*is_clear)(const struct tile_emitter *tile);
};

void emit_gpu_tile(struct emitter *emitter, const struct tile_style *style, const void *context);

/* A `locate` for a box. A team's threads are numbered through the whole tile: one workgroup after another, or as
 * `number` says.
 */
void locate_in_box(const struct tile_emitter *tile);
void locate_by_number(const struct tile_emitter *tile, const char *number);

#endif
