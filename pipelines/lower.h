/* What the files that lower settings to the graph share. */
#ifndef PIPELINES_LOWER_H
#define PIPELINES_LOWER_H

#include "pipelines/build.h"
#include "pipelines/expression.h"
#include "pipelines/pipeline.h"

/* A scalar. Its location is open along the axes that `located` lacks, as that of `2*x` is. */
struct part {
  int node;
  int located, location;
  int differenced; /* axes along which it is a central first difference, perhaps times something */
};

/* A scalar, a vector, or with no parts a weight table. */
struct value {
  int count;
  struct part parts[AXES];
  int table;
};

enum symbol_kind { SYMBOL_PARAMETER, SYMBOL_FIELD, SYMBOL_TASK };

struct symbol {
  enum symbol_kind kind;
  const char *name;
  struct setting *setting;
  int index;
  bool known, is_used;
  bool moves;         /* a task that uses other points */
  struct value value; /* of a parameter; of a field, its initial value, which gives its shape */
  int slot;           /* of a field's first component */
};

/* A field is built in layers: its own values, Dirichlet vertices along x, y and z, then ghosts along x, y and z. */
enum { LAYER_RAW, LAYER_PINNED = AXES, LAYER_EXTENDED = 2 * AXES, LAYERS };

/* The fields at one moment, and the tasks made of them. */
struct state {
  struct value (*layers)[LAYERS]; /* by symbol; a count of 0 is not built yet */
  int *wall_times;                /* by symbol: when its boundary data are taken */
  int time;
  bool initial;
  const char *label;
};

struct binding {
  const char *name;
  struct value value;
  const struct binding *next;
};

/* Where boundary data are being evaluated. */
struct wall_scope {
  int axis, side, layer;
  const struct symbol *owner, *like;
  struct value inner; /* the owner's values so far */
};

struct scope {
  struct lowering *lowering;
  struct state *state; /* NULL in a constant */
  int time;
  const struct binding *arguments;
  const struct wall_scope *wall;
  const struct edge_scope *edge;
  bool ghostless; /* fields are taken without their ghosts, which is right only if nothing is shifted */
};

/* What an OP_WALL node stands for. */
struct wall {
  const struct symbol *owner;
  bool given[2], mirrors[2], on_vertices;
};

/* On a mesh, what an OP_WALL node stands for whose `scale` is 1 more than this one's index. */
struct mark {
  struct scope scope;
  struct wall_scope wall;
  int component;
};

struct visit {
  const struct setting *setting;
  int layer;
  int random_calls;
};

struct lowering {
  struct arena *arena;
  struct graph *graph;
  struct pipeline *pipeline;
  struct setting *root;
  const struct hosting *hosting;
  LIST(struct symbol) symbols;
  struct table symbol_index, wall_index;
  struct table settled[AXES][2]; /* nodes with their location filled in */
  LIST(struct wall) walls;
  LIST(struct mark) marks;
  LIST(struct visit) visits; /* the definitions being expanded */
  int lower[AXES], upper[AXES], spacing[AXES];
  int64_t points[AXES], seed, work;
  int order, depth;
  bool moved; /* since it was last cleared, an expression has used other points */
  bool walls_use_time;
  bool points_known, corners_known, staggered;
};

/* grid.c. Parameters and the grid may refer to each other, so each is read when first needed. */
void grid_read_points(struct lowering *lowering);
void grid_read_corners(struct lowering *lowering);
bool order_is_valid(double order);
int grid_half(struct lowering *lowering, int axis);
int grid_coordinate(struct lowering *lowering, int axis);

/* values.c */
struct value scalar_value(struct part part);
struct value node_value(int node);
struct part expect_scalar(struct value value, const struct expression *at);
void expect_numbers(struct value value, const struct expression *at);
/* Puts a part at a location along the given axes, which must not contradict where it is. */
struct part locate(struct lowering *lowering, struct part part, int axes, int location, const struct expression *at);
struct part locate_anywhere(struct lowering *lowering, struct part part);
/* Brings parts to one location, and returns a part there that has no node yet. */
struct part locate_together(struct lowering *lowering, struct part *parts, int count, const struct expression *at);
struct part combine(struct lowering *lowering, enum op op, struct part a, struct part b, const struct expression *at);
struct part combine_fma(struct lowering *lowering, struct part a, struct part b, struct part c,
                        const struct expression *at);
/* The location that a field's or task's settings give to a component, or -1. */
int declared_location(struct lowering *lowering, const struct symbol *symbol, int component, int count);

/* names.c */
void declare_symbols(struct lowering *lowering);
struct symbol *find_symbol(const struct lowering *lowering, const char *name);
struct value lower_name(const struct scope *scope, const struct expression *name);
struct value symbol_value(const struct scope *scope, struct symbol *symbol);
void enter_definition(struct lowering *lowering, const struct setting *setting, int layer);
void leave_definition(struct lowering *lowering);

/* lower.c */
struct value lower_expression(const struct scope *scope, const struct expression *expression);
/* An expression, or a list of them as a vector. */
struct value lower_setting(const struct scope *scope, struct setting *setting);
const struct expression *first_expression(struct setting *setting);
double expect_constant(const struct scope *scope, struct value value, const struct expression *at);
double read_number(struct lowering *lowering, struct setting *setting);
int64_t read_whole(struct lowering *lowering, struct setting *setting, int64_t least, int64_t most);
/* An expression with one value for the whole grid. */
int lower_uniform(const struct scope *scope, struct setting *setting);
void warn(struct lowering *lowering, const char *message);

/* calls.c */
struct value lower_call(const struct scope *scope, const struct expression *call);

/* states.c */
struct state *state_new(struct lowering *lowering, int time, const char *label);
/* Gives a state its fields, from a node for each slot. `pinned` says that Dirichlet vertices are set already. */
void state_fill(struct lowering *lowering, struct state *state, const int *nodes, bool pinned);
struct state *stored_state(struct lowering *lowering);
struct scope state_scope(struct lowering *lowering, struct state *state);
struct value field_layer(struct lowering *lowering, struct state *state, struct symbol *field, int layer);
/* The node of each slot, with its Dirichlet vertices set. */
int *state_nodes(struct lowering *lowering, struct state *state);
struct value task_value(const struct scope *scope, struct symbol *task);

/* boundary.c */
/* Adds one layer to a field or task, by the rules of `like`, which may be the owner itself. */
struct value add_layer(const struct scope *scope, const struct symbol *owner, const struct symbol *like,
                       struct value inner, int layer);
/* A field or task as boundary data see it: its edge values. */
struct value value_at_wall(const struct scope *scope, struct symbol *symbol);
/* `node` with zeros where `pinned` has Dirichlet vertices. */
int zero_at_pins(struct graph *graph, int pinned, int node);

/* finish.c */
struct program *program_new(struct lowering *lowering, const char *name);
void program_add_result(struct lowering *lowering, struct program *program, int node, int slot, int location);
/* Refuses reads beyond a wall with no rule, drops the ghosts that nothing reads, and lists the program. */
struct program *program_finish(struct lowering *lowering, struct program *program);
struct program *scalar_program(struct lowering *lowering, const char *name, int node);
bool program_uses(struct lowering *lowering, const struct program *program, int node);

/* input.c and files.c */
bool names_files(struct setting *initial);
struct value lower_input(struct lowering *lowering, const struct symbol *field, struct setting *initial);
struct named_file read_input_path(struct lowering *lowering, struct setting *file);
/* A name that no other output has. */
const char *read_output_path(struct lowering *lowering, struct setting *file, enum output_kind *kind);
void lower_checkpoint(struct lowering *lowering);

/* sampling.c: an output's `slice`, `points` and `range`. */
void read_sampling(struct lowering *lowering, struct setting *group, struct output *output);

/* timing.c and outputs.c */
double read_positive(struct lowering *lowering, struct setting *setting);
void lower_time(struct lowering *lowering);
void lower_outputs(struct lowering *lowering);
const char *component_name(struct lowering *lowering, const struct symbol *symbol, int component, int count);

#endif
