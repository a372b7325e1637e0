/* Local names. The parser has tied each to its definition, so only their values are kept here. */
#include "pipelines/lower/lower.h"

struct scope open_block(const struct scope *scope, const struct expression *block, struct frame *frame) {
  struct scope inner = *scope;
  *frame = (struct frame){block, scope->lowering->locals.count, scope->frames};
  inner.frames = frame;
  return inner;
}

void close_block(const struct scope *inner) { inner->lowering->locals.count = inner->frames->first; }

void define_local(const struct scope *inner, struct value value) {
  APPEND(inner->lowering->arena, inner->lowering->locals, value);
}

struct value lower_block(const struct scope *scope, const struct expression *block) {
  struct frame frame;
  struct scope inner = open_block(scope, block, &frame);
  for (int i = 0; i < block->args.count - 1; i++)
    define_local(&inner, lower_anything(&inner, block->args.at[i]->args.at[0]));
  struct value value = lower_anything(&inner, block->args.at[block->args.count - 1]);
  close_block(&inner);
  return value;
}

/* A block that ends in a boundary rule is never lowered as a whole, so its names are lowered where they are read. */
struct value local_value(const struct scope *scope, const struct expression *local) {
  const struct frame *frame = scope->frames;
  while (frame && frame->block != local->block) frame = frame->outer;
  if (!frame) return lower_anything(scope, local->args.at[0]);
  return scope->lowering->locals.at[frame->first + local->position];
}
