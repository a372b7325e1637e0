/* What the files of the kernel generator share. */
#ifndef CODELETS_EMIT_EMIT_H
#define CODELETS_EMIT_EMIT_H

#include "codelets/emit/index.h"
#include "codelets/emit/names.h"
#include "codelets/module.h"

#include <inttypes.h>

enum { ALL_AXES = (1 << AXES) - 1 };

struct emitter {
  struct arena *arena;
  struct text *text;
  const struct module *module;
  const struct layout *layout; /* among those of all grids */
  const struct group *group;
  const struct kernel *kernel;
  const struct grid *grid;
  const struct lookups *lookups;
  struct names names;
};

/* A reduction has none. */
static inline const char *array_name(const struct emitter *emitter, int array) {
  return array < 0 ? "" : emitter->names.arrays[array];
}

/* What holds a value within a tile, such as its "ring". */
static inline const char *value_name(const struct emitter *emitter, int value, const char *holder) {
  return format(emitter->arena, "%s_%s", emitter->names.values[value], holder);
}

static inline const char *uniform_name(const struct emitter *emitter, int node) {
  return emitter->names.uniforms[int_list_find(&emitter->group->uniforms, node)];
}

/* How a strategy's kernel is made. */
struct generator {
  void (*emit)(struct emitter *emitter);
  /* If set, it first makes the kernel's table of links. Returns why that cannot be, or NULL. */
  const char *(*tabulate)(struct arena *scratch, struct lookups *lookups, struct kernel *kernel);
};

/* One point's surroundings: where it is, and how it reads a value. */
struct site {
  struct emitter *emitter;
  const char *position[AXES];
  int pass;
  int guards; /* a bit for each axis along which a wall may be felt */
  /* `at` spells the point that the instruction reads. */
  const char *(*read)(const struct site *site, int value, const struct instruction *read, const char *const at[AXES]);
  void *context;
  int period, residue; /* if period is not 0, x is known to be residue modulo it */
  bool blends;         /* ghosts are computed everywhere, so `read` must keep mirrors within their reach */
  /* If set, it gives the sum of a long weight table, which has been made already. */
  const char *(*correlation)(const struct site *site, int instruction);
  /* If set, it reads profiles. */
  const char *(*profile)(const struct site *site, const struct instruction *read);
  /* If set, it takes each product as soon as that is made, which frees its register. */
  void (*deliver)(const struct site *site, int product, const char *value);
  product_set skipped;     /* the products that are not wanted here */
  bool is_hasty;           /* its divisions and roots take no branch, and set `doubt` where they may be wrong */
  bool delivers_always;    /* even a reduction's term, which is otherwise taken under a condition */
  bool is_far_from_points; /* it feels no source, and is not probed */
  bool has_spread_rows;    /* sources that are only shifted have been written out for its run of points */
};

/* body.c. Writes the statements for one point of a pass, and returns an expression for each product. */
const char **emit_body(const struct site *site);
/* The index that a site sees through a view. */
const char *viewed_index(const struct site *site, const struct view *view, int axis);
/* The value that weight number `m` of a long table multiplies. */
const char *weighted_value(const struct site *site, const struct instruction *loop);

/* Whether the instruction has a form without a branch, for a hasty site. */
bool can_be_hasty(const struct instruction *instruction);

/* Whether a read along x can go unclamped, since at worst it strays into the next row or the slack beyond the last. */
bool stays_near_row(const struct site *site, const struct instruction *read);

/* Whether reads wrap around an axis. On one that is cut they find a halo. */
static inline bool wraps(const struct placement *placement, int axis) {
  return placement->grid->periodic[axis] && !placement->cuts[axis];
}

static inline bool is_sum(const struct group *group, const struct group_value *value) {
  return node_at(group->graph, value->node)->op == OP_SUM;
}

/* common.c. Declares the arrays' origin, from a launch whose members are reached by `launch`. */
void emit_origin(const struct emitter *emitter, const char *launch);
const char *number_literal(struct arena *arena, double value, bool single);
const char *plus(struct arena *arena, const char *expression, int64_t offset);
/* A test that lo..hi lies within a box along an axis, joined to `condition` unless that is empty. */
const char *and_within(struct arena *arena, const char *condition, const char *lo, const char *hi,
                       const struct box *box, int axis);
const char *or_true(const char *condition);
/* A point's place in an array. */
const char *array_offset(const struct emitter *emitter, const char *const at[AXES]);
/* The same for one that may lie outside the grid along the axes in `tested`, by the offsets of `stray`. */
const char *tested_offset(const struct emitter *emitter, const char *const at[AXES], int tested, struct box stray);
/* One axis's share of that. */
const char *axis_offset(const struct emitter *emitter, int axis, const char *index, const struct box *stray);
/* A site's `read`, for a GPU that takes inputs from their arrays. */
const char *read_swept(const struct site *site, int value, const struct instruction *read, const char *const at[AXES]);
/* Declares the uniform values, from the row of numbers that `row` points to. */
void emit_uniforms(const struct emitter *emitter, const char *row);
void emit_uniform(const struct emitter *emitter, const char *row, int index);
void emit_pass_comment(const struct emitter *emitter, int pass);
/* A reduction's term where `condition` holds and the point lies in the reduction's box, and elsewhere one that
 * changes nothing. */
const char *reduction_term(const struct site *site, const struct group_value *value, const char *term,
                           const char *condition);
/* The points of a box from which a pass can read memory with no test. */
struct box untested_box(const struct emitter *emitter, int pass);

#endif
