/* Finds a field's array in its file, where the field may be one member of an array, or one part of a complex field. */
#include "runtime/input/reading.h"

#include <inttypes.h>

struct search {
  struct arena *arena;
  const struct input *input;
  struct array_file file;
};

static void open_whole(void *context) {
  struct search *search = context;
  const struct input *input = search->input;
  search->file = open_complex_array(search->arena, input->file.place, input->file.path, input->member.both_parts);
}

static struct array_file open_part(struct arena *arena, const struct input *input) {
  struct search search = {.arena = arena, .input = input};
  struct array_file own;
  if (!attempt(arena->error, open_whole, &search) || open_neighbour(&search.file, input->dataset, &own))
    return open_array(arena, input->file.place, input->file.path, input->dataset);
  return array_part(search.file, input->member.is_imaginary);
}

static _Noreturn void refuse_stack(const struct array_file *file, const struct input_member *member) {
  struct text found = text_new(file->arena), needed = text_new(file->arena);
  for (int i = 0; i < file->rank; i++) text_print(&found, "%s%" PRId64, i ? ", " : "", file->shape[i]);
  for (int i = 0; i < member->rank; i++) text_print(&needed, "%d, ", member->counts[i]);
  refuse_array(file, format(file->arena, "it has the shape (%s), but its first axes must count the members: (%s...)",
                            found.chars, needed.chars));
}

struct array_file open_input(struct arena *arena, const struct input *input) {
  const struct input_member *member = &input->member;
  struct array_file file = member->both_parts ? open_part(arena, input)
                                              : open_array(arena, input->file.place, input->file.path, input->dataset);
  if (*file.name || !member->rank) return file; /* only NumPy's arrays have no names */
  for (int i = 0; i < member->rank; i++)
    if (i >= file.rank || file.shape[i] != member->counts[i]) refuse_stack(&file, member);
  for (int i = 0; i < member->rank; i++) file = array_member(file, member->subscripts[i]);
  return file;
}
