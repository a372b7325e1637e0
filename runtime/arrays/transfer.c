/* Copies between the parts' arrays and memory that is not the store's. */
#include "runtime/arrays/store.h"

#include <string.h>

static void copy_strided(char *to, size_t to_stride, const char *from, size_t from_stride, int64_t count, size_t size) {
  if (to_stride == 1 && from_stride == 1) memcpy(to, from, count * size);
  else
    for (int64_t i = 0; i < count; i++) memcpy(to + i * to_stride * size, from + i * from_stride * size, size);
}

/* A stretch of one part's array, where the host can reach it. */
struct window {
  const struct workers *workers;
  void *array;
  char *room, *bytes;
  size_t size;
  int64_t first, end;
};

static void close_window(const struct window *window, bool changed) {
  if (changed && window->bytes == window->room)
    workers_put(window->workers, window->array, window->first * window->size,
                (window->end - window->first) * window->size, window->room);
}

/* As many rows travel at a time as fit, padding and all. */
static void through_windows(struct store *store, int p, struct buffer *buffer, const struct slab_layout *slab,
                            const struct outside *outside, struct box box, bool outward) {
  const struct part *part = &buffer->pool->parts.at[p];
  struct window window = {part->workers, buffer->arrays[p].memory, store->window,
                          .size = grid_element_size(store->domain)};
  struct box rows = box_clip(box, 0, box.lo[0], box.lo[0]);
  int64_t last = slab->start + layout_offset(&slab->layout, box.hi), stride = outside->layout.stride[0];
  FOR_POINTS(point, rows)
    for (int64_t done = 0, count; done < box_size(&box, 0); done += count) {
      int64_t offset = slab->start + layout_offset(&slab->layout, point) + done;
      if (!window.bytes || offset >= window.end) {
        close_window(&window, !outward);
        window.first = offset;
        window.end = LESSER(offset + PIECE_ELEMENTS, last + 1);
        window.bytes = workers_fetch(window.workers, window.array, offset * window.size,
                                     (window.end - offset) * window.size, window.room);
      }
      count = LESSER(box_size(&box, 0) - done, window.end - offset);
      char *ours = window.bytes + (offset - window.first) * window.size,
           *theirs = (char *)outside->memory + (layout_offset(&outside->layout, point) + done * stride) * window.size;
      if (outward) copy_strided(theirs, stride, ours, 1, count, window.size);
      else copy_strided(ours, 1, theirs, stride, count, window.size);
    }
  close_window(&window, !outward);
}

/* With a `storage`, a level's points lie in another order. All places between the first and the last of them travel. */
static void through_places(struct store *store, int p, struct buffer *buffer, const struct outside *outside,
                           struct box level, bool outward) {
  const struct part *part = &buffer->pool->parts.at[p];
  const int *places = store->lookups[buffer->pool - store->pools]->places;
  struct window window = {part->workers, buffer->arrays[p].memory, .size = grid_element_size(store->domain),
                          .first = INT64_MAX};
  int64_t start = (level.lo[2] - part->layout.box.lo[2]) * part->layout.stride[2];
  FOR_POINTS(point, level) {
    int64_t offset = start + places[layout_offset(&part->layout, point) - start];
    window.first = LESSER(window.first, offset);
    window.end = GREATER(window.end, offset + 1);
  }
  window.room = store->window;
  window.bytes = workers_fetch(window.workers, window.array, window.first * window.size,
                               (window.end - window.first) * window.size, window.room);
  FOR_POINTS(point, level) {
    char *ours =
             window.bytes + (start + places[layout_offset(&part->layout, point) - start] - window.first) * window.size,
         *theirs = (char *)outside->memory + layout_offset(&outside->layout, point) * window.size;
    memcpy(outward ? theirs : ours, outward ? ours : theirs, window.size);
  }
  close_window(&window, !outward);
}

static void clear_outside(const struct outside *outside, struct box box, size_t size) {
  FOR_POINTS(point, box) memset((char *)outside->memory + layout_offset(&outside->layout, point) * size, 0, size);
}

static void through_slabs(struct store *store, int p, struct buffer *buffer, const struct outside *outside,
                          struct box box, bool outward) {
  const struct packing *packing = buffer->pool->packing;
  struct packed_layout packed = lay_out_slabs(packing, &buffer->pool->parts.at[p].layout);
  if (outward && has_slabs(packing)) clear_outside(outside, box, grid_element_size(store->domain));
  for (int s = 0; s < packing->count; s++) {
    struct box held = box_overlap(box, packing->slabs[s]);
    if (!box_is_empty(&held)) through_windows(store, p, buffer, &packed.slabs[s], outside, held, outward);
  }
}

void part_transfer(struct store *store, int p, struct buffer *buffer, const struct outside *outside, struct box box,
                   bool outward) {
  const struct part *part = &buffer->pool->parts.at[p];
  box = box_overlap(box, part->own);
  if (box_is_empty(&box)) return;
  if (part->placement->storage) {
    for (int64_t z = box.lo[2]; z <= box.hi[2]; z++)
      through_places(store, p, buffer, outside, box_clip(box, 2, z, z), outward);
    return;
  }
  const struct packing *packing = buffer->pool->packing;
  if (!outside->on_device) {
    if (packing) through_slabs(store, p, buffer, outside, box, outward);
    else through_windows(store, p, buffer, &(struct slab_layout){.layout = part->layout}, outside, box, outward);
    return;
  }
  struct layout own = packing ? lay_out_slabs(packing, &part->layout).slabs[0].layout : part->layout;
  struct copy copy = copy_of_box(outward ? &outside->layout : &own, outward ? &own : &outside->layout, box,
                                 grid_element_size(store->domain));
  copy.to.memory = outward ? outside->memory : buffer->arrays[p].memory;
  copy.from.memory = outward ? buffer->arrays[p].memory : outside->memory;
  engine_copy(part, &copy, outward ? NULL : &buffer->arrays[p], outward ? &buffer->arrays[p] : NULL);
}

void store_transfer(struct store *store, struct buffer *buffer, const struct outside *outside, struct box box,
                    bool outward) {
  for (int p = 0; p < buffer->pool->parts.count; p++) part_transfer(store, p, buffer, outside, box, outward);
}
