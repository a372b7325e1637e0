/* Reads NumPy's file format, versions 1 to 3. */
#include "io/arrays/array.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct npy {
  struct arena *arena;
  const char *place, *path;
  const unsigned char *bytes;
  size_t length, start;
  char kind;
  int size; /* of a real number */
  bool big_endian, is_complex;
  int64_t strides[MOST_FILE_AXES];
};

static _Noreturn void refuse(const struct npy *npy, const char *cause) {
  fail(npy->arena->error, FAULT_INPUT, "%scannot read %s: %s", npy->place, npy->path, cause);
}

static void unmap(void *context) {
  const struct npy *npy = context;
  munmap((void *)npy->bytes, npy->length);
}

static void map_file(struct npy *npy) {
  struct stat status;
  int file = open(npy->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) refuse(npy, strerror(errno));
  npy->length = fstat(file, &status) || !S_ISREG(status.st_mode) ? 0 : status.st_size;
  npy->bytes = mmap(NULL, npy->length, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (npy->bytes == MAP_FAILED) refuse(npy, "it is empty, or not a file");
  arena_defer(npy->arena, unmap, npy);
}

static uint64_t whole_number(const unsigned char *bytes, int size, bool big_endian) {
  uint64_t number = 0;
  for (int i = 0; i < size; i++) number = number << 8 | bytes[big_endian ? i : size - 1 - i];
  return number;
}

static const char *read_header(struct npy *npy) {
  enum { MAGIC = 6, PREFIX = 8, SHORTEST = 12 };
  if (npy->length > 2 && !memcmp(npy->bytes, "PK", 2))
    refuse(npy, "it is an .npz archive; save the array with numpy.save");
  if (npy->length < SHORTEST || memcmp(npy->bytes, "\x93NUMPY", MAGIC) != 0) refuse(npy, "it is not a NumPy file");
  int size = npy->bytes[MAGIC] == 1 ? 2 : 4;
  size_t length = whole_number(npy->bytes + PREFIX, size, false);
  npy->start = PREFIX + size + length;
  if (npy->start > npy->length) refuse(npy, "it is cut short");
  return arena_string(npy->arena, (const char *)npy->bytes + PREFIX + size, length);
}

static const char *value_of(const struct npy *npy, const char *header, const char *key) {
  const char *entry = strstr(header, key);
  if (!entry) refuse(npy, "its header is damaged");
  entry += strlen(key);
  return entry + strspn(entry, "'\": ");
}

static void read_type(struct npy *npy, const char *type) {
  bool plain = *type && strchr("<>|=", *type) && type[1] && strchr("fiubc", type[1]);
  npy->is_complex = plain && type[1] == 'c';
  npy->kind = (char)(!plain || npy->is_complex ? 'f' : type[1]);
  long size = plain ? strtol(type + 2, NULL, 10) / (1 + npy->is_complex) : 0;
  if (plain && npy->kind == 'f' && size > 8)
    refuse(npy, "its long doubles are stored differently by each processor; save it with astype(float)");
  if (size != 2 && size != 4 && size != 8 && (size != 1 || npy->kind == 'f'))
    refuse(npy, "its elements are not real numbers");
  npy->size = (int)size;
  npy->big_endian = *type == '>' || (*type == '=' && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static void read_shape(struct npy *npy, struct array_file *file, const char *shape, bool fortran) {
  if (*shape++ != '(') refuse(npy, "its header is damaged");
  for (char *end = NULL; *(shape += strspn(shape, ", L")) != ')'; shape = end) {
    if (file->rank == MOST_FILE_AXES) refuse(npy, "it has more than eight axes");
    if ((file->shape[file->rank++] = strtoll(shape, &end, 10)) < 0 || end == shape)
      refuse(npy, "its header is damaged");
  }
  int64_t bytes = (int64_t)npy->size * (1 + npy->is_complex);
  for (int i = 0; i < file->rank; i++) {
    int axis = fortran ? i : file->rank - 1 - i;
    npy->strides[axis] = bytes;
    if (__builtin_mul_overflow(bytes, file->shape[axis], &bytes)) refuse(npy, "it is cut short");
  }
  if ((uint64_t)bytes > npy->length - npy->start) refuse(npy, "it is cut short");
}

static double half_precision(uint64_t bits) {
  int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
  double size =
      exponent == 31 ? (fraction ? NAN : INFINITY) : ldexp(fraction + (exponent ? 1024 : 0), GREATER(exponent, 1) - 25);
  return bits >> 15 ? -size : size;
}

static double element(const struct npy *npy, const unsigned char *bytes) {
  union {
    unsigned char bytes[sizeof(double)];
    float f;
    double d;
  } number = {{0}};
  if (npy->kind != 'f' || npy->size == 2) {
    uint64_t bits = whole_number(bytes, npy->size, npy->big_endian),
             sign = (uint64_t)1 << (8 * GREATER(npy->size, 1) - 1);
    return npy->kind == 'f'   ? half_precision(bits)
           : npy->kind == 'i' ? (double)(int64_t)((bits ^ sign) - sign)
                              : (double)bits;
  }
  bool swapped = npy->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
  for (int i = 0; i < npy->size; i++) number.bytes[i] = bytes[swapped ? npy->size - 1 - i : i];
  return npy->size == sizeof(float) ? number.f : number.d;
}

static double *read_axis(const struct array_file *file, int axis, const unsigned char *bytes, const int64_t *start,
                         const int64_t *size, double *numbers) {
  const struct npy *npy = file->context;
  if (axis == file->rank) *numbers++ = element(npy, bytes);
  for (int64_t i = 0; axis < file->rank && i < size[axis]; i++)
    numbers = read_axis(file, axis + 1, bytes + (start[axis] + i) * npy->strides[axis], start, size, numbers);
  return numbers;
}

static void read_block(const struct array_file *file, const int64_t *start, const int64_t *size, double *numbers) {
  const struct npy *npy = file->context;
  read_axis(file, 0, npy->bytes + npy->start + (file->reads_imaginary ? npy->size : 0), start, size, numbers);
}

struct array_file open_complex_npy(struct arena *arena, const char *place, const char *path) {
  struct npy *npy = arena_copy(arena, &(struct npy){.arena = arena, .place = place, .path = path}, sizeof *npy);
  struct array_file file = {arena, place, path, "", .read = read_block, .context = npy};
  map_file(npy);
  const char *header = read_header(npy);
  read_type(npy, value_of(npy, header, "descr"));
  read_shape(npy, &file, value_of(npy, header, "shape"), *value_of(npy, header, "fortran_order") == 'T');
  file.kind = (char)(npy->kind == 'b' ? 'u' : npy->kind);
  file.bytes = npy->size;
  file.is_complex = npy->is_complex;
  return file;
}
