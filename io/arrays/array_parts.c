/* Views of an array in a file: one member of a stack, and one part of complex numbers. */
#include "io/arrays/array.h"

#include <string.h>

struct stack {
  struct array_file whole;
  int64_t position;
};

static void read_member(const struct array_file *file, const int64_t *start, const int64_t *size, double *numbers) {
  const struct stack *stack = file->context;
  int64_t starts[MOST_FILE_AXES] = {stack->position}, sizes[MOST_FILE_AXES] = {1};
  memcpy(starts + 1, start, file->rank * sizeof *start);
  memcpy(sizes + 1, size, file->rank * sizeof *size);
  stack->whole.read(&stack->whole, starts, sizes, numbers);
}

struct array_file array_member(struct array_file file, int64_t position) {
  file.context = arena_copy(file.arena, &(struct stack){file, position}, sizeof(struct stack));
  file.read = read_member;
  memmove(file.shape, file.shape + 1, --file.rank * sizeof *file.shape);
  return file;
}

static void read_zeros(const struct array_file *file, const int64_t *start, const int64_t *size, double *numbers) {
  (void)start;
  int64_t count = 1;
  for (int axis = 0; axis < file->rank; axis++) count *= size[axis];
  memset(numbers, 0, count * sizeof *numbers);
}

struct array_file array_part(struct array_file file, bool imaginary) {
  file.reads_imaginary = imaginary;
  if (file.is_complex || !imaginary) return file;
  file.read = read_zeros;
  file.attribute = NULL; /* so that no offset is added */
  return file;
}
