/* What GPU kernels share: their signature, the numbering of tiles, and reductions. */
#ifndef CODELETS_GPU_FRAME_H
#define CODELETS_GPU_FRAME_H

#include "codelets/emit/emit.h"

void emit_gpu_opening(struct emitter *emitter);
void emit_gpu_closing(const struct emitter *emitter);

static inline int64_t shared_elements_of(const struct emitter *emitter) {
  return emitter->kernel->needs.local_bytes / group_element_size(emitter->group);
}

/* The last index that a launch computes along an axis, and its tiles along that axis. */
const char *launch_end(const struct emitter *emitter, int axis);
const char *tiles_along(const struct emitter *emitter, int axis);

/* Splits the number `tile` into a number along each axis, with x the fastest. */
void number_tile(const struct emitter *emitter, const char *numbers[AXES]);
/* Declares x0, y0 and z0, the first point that a tile keeps: from such numbers, or from `tile`. */
void emit_corner_at(const struct emitter *emitter, const char *const numbers[AXES]);
void emit_tile_corner(const struct emitter *emitter);

void emit_gpu_terms(const struct emitter *emitter, const struct group_value *value, const char *terms, int count);
/* Stores value `v` in an element, or adds it to its reduction where `counts` holds. */
void emit_gpu_product(const struct site *site, int v, const char *element, const char *product, const char *counts);
/* Computes one of a thread's cells into the head of each product's `holder`. Probes, terms and packed arrays count
 * only where `kept` holds. */
void emit_cell_in_registers(const struct site *site, const char *holder, int cell, const char *kept);

/* A site's `deliver`, for a group of one pass. */
void deliver_swept(const struct site *site, int product, const char *name);

#endif
