/* The geometry of a GPU tile. Each thread keeps a patch of cells in registers, with a queue of the patch's recent
 * rows if the tile marches. Cells of other threads come by shuffle or through shared memory. */
#ifndef SCHEDULER_TILING_GPU_TILING_H
#define SCHEDULER_TILING_GPU_TILING_H

#include "scheduler/tiling/flow.h"
#include "scheduler/tiling/gpu_team.h"

enum { LONGEST_GPU_TILE = 1 << 24, LONGEST_QUEUE = 64 };

/* The tuner's moves for the loop of a marching tile. Without staging, `unroll` stays a multiple of `prefetch`. */
knob_move move_unroll, move_prefetch, move_staging;

/* Rows for a table of knobs. */
// clang-format off
#define TILE_KNOBS \
  WORKGROUP_KNOBS, \
  {KNOB("length", length, 0, LONGEST_GPU_TILE), .detail = true, .moves = {move_length}}, \
  {KNOB("unroll", unroll, 0, MOST_UNROLLING), .detail = true, .moves = {move_unroll}}, \
  {KNOB("prefetch", prefetch, 0, MOST_UNROLLING), .detail = true, .moves = {move_prefetch}}, \
  {KNOB("inbox", staged, 0, 1), .moves = {move_staging}}
// clang-format on

/* A value's place in shared memory, in elements. */
struct shared_place {
  uint32_t cells; /* the cells of a patch that other threads read */
  int slots;
  int64_t offset, slot_size;
};

struct gpu_tiling {
  struct flow flow;
  int threads, cells; /* of a tile, and of a patch */
  int group_threads;
  int team;      /* workgroups to a tile, each with `threads` threads */
  int team_axis; /* along which they lie */
  int vector;    /* neighbouring cells that one instruction loads */
  /* Along the axis of marching, `core` is the tile's length and `span` one turn. */
  int64_t span[AXES], core[AXES], halo[AXES];
  int padding; /* threads beyond either end of the tile that a read may land on */
  struct shared_place *shared;
  int64_t exchanged; /* elements that threads exchange; staged rows lie after them */
  int64_t shared_elements;

  int table_words;  /* that each cell loads from tables: its neighbours and its geometry */
  int column_words; /* those of them that hold a mesh's geometry */
  int64_t across;   /* tiles in a level, where tables rather than boxes say what they cover; or 0 */
  const char *refusal;
};

/* A strategy's `form`: where its tiles differ from others. */
struct tile_form {
  bool shuffles;        /* a tile is one warp, and needs no barrier; a workgroup has several */
  bool scattered;       /* a thread's cells are no neighbours in memory */
  bool fixed_addresses; /* another thread's cell lies at a known distance in shared memory */
  /* Sets the `cells` of each value's place in shared memory, and the padding. NULL if nothing lies there. */
  void (*mark_shared)(struct gpu_tiling *tiling, const struct group *group);
  /* Each of the rest may be NULL, and replaces what holds for a box of patches that marches along the slowest axis. */
  int (*marching_axis)(const struct group *group);
  const char *(*set_extents)(struct arena *arena, struct gpu_tiling *tiling, const struct group *group);
  /* For the cost model: a thread's reads of other threads' cells in one turn, the registers that it takes to find
   * them, and a factor on the whole time. */
  double (*foreign_reads)(const struct group *group, const struct gpu_tiling *tiling);
  double (*finding_registers)(const struct group *group, const struct gpu_tiling *tiling);
  double (*surcharge)(const struct group *group, const struct gpu_tiling *tiling);
};

static inline const struct tile_form *tile_form(const struct group *group) { return group->strategy->form; }

struct gpu_tiling gpu_tiling_new(struct arena *arena, const struct group *group);

/* Why no tile can make the group's reads, or NULL. */
const char *reads_refusal(const struct group *group, int marching_axis);
/* The most neighbouring cells that one instruction can move, in runs of `cells` along x. */
int widest_vector(const struct group *group, int64_t cells);

/* The offsets beyond its core at which a tile holds values. */
struct box held_reach(const struct group *group, bool direct);

struct cover tile_cover(const struct gpu_tiling *tiling);

/* A strategy's `describe` and `phrase`. */
struct launch_needs tile_launch(struct arena *arena, const struct group *group);
const char *tile_phrase(struct arena *arena, const struct group *group);

/* The bits for all cells of a patch. */
static inline uint32_t whole_patch(const struct gpu_tiling *tiling) { return ~0U >> (32 - tiling->cells); }

/* Splits a cell's coordinate, relative to a patch, into the owning thread's offset and the cell within its patch. */
struct owner {
  int threads[2], cell;
};
struct owner owner_of(const struct shape *shape, int64_t x, int64_t y);

/* The most steps that one launch of a resident group can take. */
int gpu_most_repeats(const struct group *group);

#endif
