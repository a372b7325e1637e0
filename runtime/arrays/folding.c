/* Takes a fold along an axis, on the host. Parts that follow each other along that axis take turns, and hand on what
 * each line has come to. */
#include "pipelines/graph/folds.h"
#include "runtime/arrays/store.h"

#include <string.h>

struct folding {
  struct store *store;
  const struct node *fold;
  struct buffer *terms, *result;
  struct box box;      /* of the terms */
  struct layout lines; /* with no stride along the fold's axis */
  double *carries;     /* by line */
  st_word *handed;     /* the same, with zeros for the lines that this rank has not taken in this turn */
  void *piece;
};

/* Start with `piece` empty. */
static bool next_piece_of(struct box box, struct box *piece) {
  struct box corner = {{box.lo[0], box.lo[1], box.lo[2]}, {box.lo[0], box.lo[1], box.lo[2]}},
             back = {{-box.lo[0], -box.lo[1], -box.lo[2]}, {-box.lo[0], -box.lo[1], -box.lo[2]}},
             from_zero = box_sum(box, back), next = box_sum(*piece, back);
  if (box_is_empty(&box) || !next_piece(&from_zero, &next)) return false;
  *piece = box_sum(next, corner);
  return true;
}

static void set_element(void *data, bool single, int64_t index, double value) {
  if (single) ((float *)data)[index] = (float)value;
  else ((double *)data)[index] = value;
}

/* The carries of the turn before stay as they are, since parts may hold the same lines. */
static void fold_part(const struct folding *folding, int p) {
  const struct node *fold = folding->fold;
  struct box own = box_overlap(folding->box, folding->terms->pool->parts.at[p].own);
  double *carries = (double *)folding->handed;
  for (struct box piece = EMPTY_BOX; next_piece_of(own, &piece);) {
    struct outside outside = {folding->piece, layout_dense(piece), false};
    int64_t next = 0;
    part_transfer(folding->store, p, folding->terms, &outside, piece, true);
    FOR_POINTS(point, piece) {
      int64_t line = layout_offset(&folding->lines, point);
      if (point[fold->axis] == own.lo[fold->axis]) carries[line] = folding->carries[line];
      double value =
          fold_term(fold, point[fold->axis], &carries[line], array_element(folding->piece, fold->single, next));
      set_element(folding->piece, fold->single, next++, value);
    }
    if (fold->fold == FOLD_RUNNING) part_transfer(folding->store, p, folding->result, &outside, piece, false);
  }
}

static void deliver_totals(const struct folding *folding, int p) {
  struct box own = box_overlap(folding->lines.box, folding->result->pool->parts.at[p].own);
  for (struct box piece = EMPTY_BOX; next_piece_of(own, &piece);) {
    int64_t next = 0;
    FOR_POINTS(point, piece)
      set_element(folding->piece, folding->fold->single, next++,
                  folding->carries[layout_offset(&folding->lines, point)]);
    part_transfer(folding->store, p, folding->result, &(struct outside){folding->piece, layout_dense(piece), false},
                  piece, false);
  }
}

static int turn_of(const struct placement *placement, int part, int axis) {
  for (int faster = 0; faster < axis; faster++) part /= placement->cuts[faster] + 1;
  return part % (placement->cuts[axis] + 1);
}

void store_fold(struct store *store, struct arena *scratch, int fold, struct box box, struct buffer *terms,
                struct buffer *result) {
  const struct node *node = node_at(store->graph, fold);
  const struct pool *pool = terms->pool;
  int axis = node->axis, turns = pool->placement->cuts[axis] + 1;
  box = box_without(box, packing_of(store->graph, node->args[0])->lacks);
  struct folding folding = {store, node, terms, result, box, .lines = layout_dense(box_without(box, 1 << axis))};
  folding.lines.stride[axis] = 0;
  folding.carries = NEW(scratch, double, folding.lines.elements);
  folding.handed = NEW(scratch, st_word, folding.lines.elements);
  folding.piece = NEW(scratch, double, LESSER(box_volume(&box), PIECE_ELEMENTS));
  store_wait(store);
  for (int turn = 0; turn < turns; turn++) {
    memset(folding.handed, 0, folding.lines.elements * sizeof(st_word));
    for (int p = 0; p < pool->parts.count; p++)
      if (turn_of(pool->placement, pool->parts.at[p].number, axis) == turn) fold_part(&folding, p);
    if (turns > 1) ranks_merge_bits(store->ranks, folding.handed, folding.lines.elements);
    memcpy(folding.carries, folding.handed, folding.lines.elements * sizeof(double));
  }
  for (int p = 0; p < pool->parts.count && node->fold != FOLD_RUNNING; p++) deliver_totals(&folding, p);
}
