/* The geometry of a GPU tile. Each thread keeps a patch of cells in registers, with a queue of the patch's recent
 * rows if the tile marches. Cells of other threads come by shuffle or through shared memory. */
#ifndef SCHEDULER_TILING_GPU_TILING_H
#define SCHEDULER_TILING_GPU_TILING_H

#include "scheduler/tiling/group.h"

enum {
  MOST_PATCH_CELLS = 32,
  MOST_REGISTERS = 255,
  MOST_GROUP_THREADS = 1024,
  WIDEST_LOAD = 16, /* bytes */
  MOST_OCCUPANCY = 32,
  LONGEST_GPU_TILE = 1 << 24,
  MOST_UNROLLING = 16,
  MOST_REPEATS = 128,
  MOST_CALL_BYTES = 3600 /* of the numbers that a launch carries */
};

/* The tuner's moves for the loop of a marching tile. Without staging, `unroll` stays a multiple of `prefetch`. */
knob_move move_unroll, move_prefetch, move_staging;

/* Rows for a table of knobs: those of any workgroup, and those of a tile of patches. */
// clang-format off
#define WORKGROUP_KNOBS \
  {KNOB_BY_AXIS("threads", threads, 1, MOST_GROUP_THREADS)}, \
  {KNOB_BY_AXIS("cells", cells, 1, MOST_PATCH_CELLS)}, \
  {KNOB("occupancy", occupancy, 1, MOST_OCCUPANCY), .detail = true, .moves = {move_by_one}}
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
  int64_t overhang; /* what hexagons must cover besides the box */
  int table_words;  /* that each cell of a region brings along: its neighbours and its geometry */
  int64_t across;   /* tiles in a level, where tables rather than boxes say what they cover; or 0 */
  const char *refusal;
};

struct gpu_tiling gpu_tiling_new(struct arena *arena, const struct group *group);

/* Whether threads keep cells in registers, rather than reading arrays. */
static inline bool keeps_patches(const struct group *group) { return group->strategy->exchange >= EXCHANGE_SHUFFLE; }

static inline bool is_flat(const struct group *group) { return box_size(&group->reach, 2) == 1; }

/* Whether inputs are better read in place: the first pass is so heavy that a halo for them would cost more than loads.
 */
static inline bool suits_direct(const struct group *group) { return group->count > 1 && group->passes->cost > 150; }

/* Splits a cell's coordinate, relative to a patch, into the owning thread's offset and the cell within its patch. */
struct owner {
  int threads[2], cell;
};
struct owner owner_of(const struct shape *shape, int64_t x, int64_t y);

/* The tiles, or for a sweep the workgroups, that cover a box; and a launch's workgroups. */
int64_t gpu_tile_count(const struct gpu_tiling *tiling, const struct box *box, int axis);
int64_t gpu_workgroups(const struct group *group, const struct gpu_tiling *tiling, const struct box *box);

/* The most steps that one launch of a resident group can take. */
int gpu_most_repeats(const struct group *group);

/* window.c. A body's only long weight table, if that lies along x about the point itself; or NULL. */
const struct instruction *lone_correlation(const struct body *body);

/* gpu_model.c */
int gpu_groups_that_fit(const struct machine *machine, int threads, int registers, int64_t shared_bytes);
int gpu_register_budget(const struct machine *machine, int threads, int groups);
int gpu_estimate_registers(const struct group *group, const struct gpu_tiling *tiling);
double gpu_guard_factor(const struct group *group, const struct gpu_tiling *tiling);
const char *gpu_lacks_room(const struct group *group, const struct gpu_tiling *tiling);
struct estimate gpu_estimate_tile(struct arena *arena, const struct group *group);

/* gpu_shapes.c. Adds a patch and workgroup to the variants, with good choices for the rest of its shape. */
void gpu_add_shape(struct arena *arena, const struct group *group, struct shape shape, shape_list *shapes);

#endif
