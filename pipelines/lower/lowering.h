/* The state of lowering a file to its graph: symbols, the values that they have, and scopes. */
#ifndef PIPELINES_LOWER_LOWERING_H
#define PIPELINES_LOWER_LOWERING_H

#include "pipelines/graph/build.h"
#include "pipelines/product/product.h"
#include "pipelines/syntax/expression.h"

/* One number at each point. Its location is open along the axes that `located` lacks, as that of `2*x` is. */
struct scalar {
  int node;
  int located, location;
  int differenced;           /* axes along which it is a central first difference, perhaps times something */
  signed char offsets[AXES]; /* in half steps, from its points to where it lies, in a pipeline without locations */
  bool listed;     /* it is made with an index or a list's entry. If it is 0, 1 or -1, that takes no arithmetic */
  bool is_bare;    /* it is a product with such a 1, which left the other factor as it was */
  bool is_modulus; /* of a complex value */
};

/* A scalar, a vector, or with no components a list. */
struct value {
  int count;
  struct scalar components[AXES];
  int imaginary[AXES]; /* the nodes of a complex value's other part, or 0 */
  const struct entry *list;
};

/* What a real field or a boundary rule holds of a complex value. */
enum part { PART_NONE, PART_REAL, PART_IMAGINARY };

enum symbol_kind { SYMBOL_PARAMETER, SYMBOL_FIELD, SYMBOL_TASK };

struct symbol {
  enum symbol_kind kind;
  const char *name;
  struct setting *setting;
  int index;
  bool known, is_used;
  bool moves;                  /* a task that uses other points */
  struct value value;          /* of a parameter; of a field, its initial value, which gives its shape */
  int slot;                    /* of a field's first component */
  const struct family *family; /* the array or complex field that it belongs to, or NULL */
  enum part part;
  bool is_complex;      /* of a task */
  int conditions[AXES]; /* by a field's component: the node of its `within`, or 0 */
  int packings[AXES];
  /* A solenoidal field with an implicit part keeps its latest pressure in another field: the index of that symbol. */
  int lagged_pressure;
  bool is_lagged_pressure;
};

static inline bool has_series(const struct symbol *field) { return setting_find(field->setting, "series"); }
static inline bool is_integrated(const struct symbol *field) {
  return setting_find(field->setting, "rate") || setting_find(field->setting, "implicit") ||
         setting_find(field->setting, "noise");
}
static inline bool is_evolved(const struct symbol *field) {
  return is_integrated(field) || setting_find(field->setting, "next") || field->is_lagged_pressure;
}
static inline bool is_solenoidal(const struct symbol *field) {
  const struct setting *flag = setting_find(field->setting, "solenoidal");
  if (flag && flag->kind != SETTING_BOOLEAN) setting_fail(flag, "expected true or false");
  return flag && flag->truth;
}

/* A field is built in layers: its own values, Dirichlet vertices along x, y and z, then ghosts along x, y and z. */
enum { LAYER_RAW, LAYER_PINNED = AXES, LAYER_EXTENDED = 2 * AXES, LAYERS };

/* The fields at one moment, and the tasks made of them. */
struct state {
  struct value (*layers)[LAYERS]; /* by symbol; a count of 0 is not built yet */
  int *wall_times;                /* by symbol: when its boundary data are taken */
  int time;
  bool initial;
  const struct expression *within; /* if the state is that of such a condition, which has no fields */
  const char *label;
  struct state *after;  /* where new(f) looks, if this is what `next` sees */
  struct state *before; /* the reverse. Fields are then built from their `next` when first read, */
  const int *unchanged; /* or with none from these nodes, by slot */
  int *nexts;           /* by slot, so far */
};

struct binding {
  const char *name;
  struct value value;
  const struct binding *next;
};

/* A block of local names that is being lowered. */
struct frame {
  const struct expression *block;
  int first; /* of its values among lowering's locals */
  const struct frame *outer;
};

/* Where boundary data are being evaluated. */
struct wall_scope {
  int axis, side, layer;
  const struct symbol *owner, *like;
  struct value inner; /* the owner's values so far */
  struct value whole; /* the same with both parts, if they are complex */
  enum part part;
};

struct scope {
  struct lowering *lowering;
  struct state *state; /* NULL in a constant */
  int time;
  const struct binding *arguments;
  const struct frame *frames;
  const struct wall_scope *wall;
  const struct edge_scope *edge;
  bool *out_of_range; /* in a branch that is not taken, a bad subscript only sets this */
  bool ghostless;     /* fields are taken without their ghosts, which is right only if nothing is shifted */
};

/* What an OP_WALL node stands for. */
struct wall {
  const struct symbol *owner;
  bool given[2], mirrors[2], on_vertices;
};

/* What an OP_WALL node stands for on a mesh: enough to lower its rules later, at whichever edge is read across. */
struct mark {
  struct scope scope;
  struct wall_scope wall;
  int component;
};

/* A node that describes an edge outside over_edges, and what named it. */
struct open_edge {
  int node;
  const struct expression *at;
};

struct visit {
  const struct setting *setting;
  int layer;
  int random_calls;
  int lacks; /* the axes along which its random numbers do not vary */
};

struct lowering {
  struct arena *arena;
  struct graph *graph;
  struct pipeline *pipeline;
  struct setting *root;
  const struct hosting *hosting;
  LIST(struct symbol) symbols;
  struct table symbol_index, wall_index;
  struct table read_data; /* by setting: a table's data, a source's points, or a series */
  struct index *indices;
  struct table index_names, family_names, member_names; /* the last two give symbols */
  int64_t members, copied_bytes;                        /* of the arrays so far */
  struct table settled[AXES][2];                        /* nodes with their location filled in */
  LIST(struct wall) walls;
  struct mesh *mesh; /* the graph's, or NULL */
  LIST(struct mark) marks;
  LIST(struct open_edge) open_edges;
  LIST(struct value) locals;
  LIST(struct visit) visits;                       /* the definitions being expanded */
  struct table last_visits;                        /* where each has last stood among them */
  int lower[AXES], upper[AXES], spacing[AXES];     /* of the evenly spaced coordinates */
  int least_width[AXES];                           /* along a mapped axis */
  int wall_positions[AXES][2][AXES];               /* of a bent grid: by axis and side, each coordinate */
  struct joint *joint;                             /* the innermost solve whose equations are being lowered, */
  int open_solves;                                 /* and how many there are */
  const struct expression *cumulative_calls[AXES]; /* the latest */
  int64_t points[AXES], seed, work;
  int order, depth;
  bool moved; /* since it was last cleared, an expression has used other points */
  bool walls_use_time;
  bool points_known, corners_known, staggered;
};

#endif
