/* Reads arrays through the NetCDF library. A file is opened from memory, since NetCDF takes some names for URLs, and
 * reads zeros beyond the end of a file on disk. */
#include "io/arrays/netcdf_read.h"

#include "config.h"

#ifdef HAVE_NETCDF
#ifdef HAVE_HDF5
#include "io/hdf/hdf.h"
#endif

#include <errno.h>
#include <fcntl.h>
#include <netcdf.h>
#include <netcdf_mem.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* NetCDF 3 reads its header in blocks, and fails if the last reaches beyond the memory. */
enum { MARGIN = 1 << 16 };

struct variable {
  const struct netcdf *netcdf;
  int id;
};

static _Noreturn void refuse(const struct netcdf *netcdf, const char *cause) {
  refuse_array(&(struct array_file){.arena = netcdf->arena, .place = netcdf->place, .path = netcdf->path}, cause);
}

static void check(const struct netcdf *netcdf, int status) {
  if (status) refuse(netcdf, format(netcdf->arena, "it is damaged or cut short; NetCDF says: %s", nc_strerror(status)));
}

static size_t stretch_of(const struct netcdf *netcdf) { return netcdf->length + MARGIN; }

static void unmap(void *context) {
  const struct netcdf *netcdf = context;
  munmap(netcdf->bytes, 2 * stretch_of(netcdf));
}

/* Maps the file over the start of two longer stretches of zeros, of which only the pages that are written take memory.
 * The second is for names: NetCDF 3 hands them over at whatever length a damaged header gives. */
static void map_file(struct netcdf *netcdf) {
  enum { ACCESS = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_NORESERVE };
  struct stat status;
  if (stat(netcdf->path, &status)) refuse(netcdf, strerror(errno));
  netcdf->length = status.st_size;
  netcdf->bytes = mmap(NULL, 2 * stretch_of(netcdf), ACCESS, PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (netcdf->bytes == MAP_FAILED) refuse(netcdf, strerror(errno));
  arena_defer(netcdf->arena, unmap, netcdf);
  netcdf->name = netcdf->bytes + stretch_of(netcdf);
  int file = open(netcdf->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) refuse(netcdf, strerror(errno));
  bool mapped = mmap(netcdf->bytes, netcdf->length, ACCESS, PRIVATE | MAP_FIXED, file, 0) != MAP_FAILED;
  close(file);
  if (!mapped) refuse(netcdf, "it is not a plain file");
  netcdf->margin = memcmp(netcdf->bytes, "CDF", 3) ? 0 : MARGIN;
}

/* NetCDF does not guard its list of open files, and solvers may load in several threads. */
static pthread_mutex_t files_lock = PTHREAD_MUTEX_INITIALIZER;

static void close_file(void *netcdf) {
  pthread_mutex_lock(&files_lock);
  nc_close(((struct netcdf *)netcdf)->id);
  pthread_mutex_unlock(&files_lock);
}

struct netcdf *open_netcdf(struct arena *arena, const char *place, const char *path) {
  struct netcdf *netcdf = arena_copy(arena, &(struct netcdf){arena, place, path, .id = -1}, sizeof *netcdf);
  map_file(netcdf);
#ifdef HAVE_HDF5
  hdf_hush(arena); /* NetCDF does so only in the first thread that uses it */
#endif
  pthread_mutex_lock(&files_lock);
  int status = nc_open_mem("file", NC_NOWRITE, netcdf->length + netcdf->margin, netcdf->bytes, &netcdf->id);
  pthread_mutex_unlock(&files_lock);
  check(netcdf, status);
  arena_defer(arena, close_file, netcdf);
  check(netcdf, nc_inq_nvars(netcdf->id, &netcdf->variables));
  if (!netcdf->variables) refuse(netcdf, "it is cut short, or has no variables");
  return netcdf;
}

static void read_block(const struct array_file *file, const int64_t *start, const int64_t *size, double *numbers) {
  const struct variable *variable = file->context;
  size_t first[MOST_FILE_AXES] = {0}, count[MOST_FILE_AXES] = {0};
  for (int axis = 0; axis < file->rank; axis++) {
    first[axis] = start[axis];
    count[axis] = size[axis];
  }
  check(variable->netcdf, nc_get_vara_double(variable->netcdf->id, variable->id, first, count, numbers));
}

/* The last element lies within the file if the margin's content makes no difference to it. */
static void expect_whole(const struct array_file *file) {
  const struct variable *variable = file->context;
  const struct netcdf *netcdf = variable->netcdf;
  size_t last[MOST_FILE_AXES] = {0};
  uint64_t bits[2] = {0};
  for (int axis = 0; axis < file->rank; axis++) {
    if (!file->shape[axis]) return;
    last[axis] = file->shape[axis] - 1;
  }
  for (int i = 0; i < 2; i++) {
    memset(netcdf->bytes + netcdf->length, i, netcdf->margin);
    check(netcdf, nc_get_var1(netcdf->id, variable->id, last, &bits[i]));
  }
  if (bits[0] != bits[1]) refuse(netcdf, "it is cut short");
}

static char kind_of(nc_type type) {
  if (type == NC_FLOAT || type == NC_DOUBLE) return 'f';
  if (type == NC_BYTE || type == NC_SHORT || type == NC_INT || type == NC_INT64) return 'i';
  return type == NC_UBYTE || type == NC_USHORT || type == NC_UINT || type == NC_UINT64 ? 'u' : 0;
}

static void free_string(void *string) { nc_free_string(1, (char **)string); }

static struct attribute attribute_of(const struct array_file *file, const char *name) {
  const struct variable *variable = file->context;
  const struct netcdf *netcdf = variable->netcdf;
  nc_type type = NC_NAT;
  size_t length = 0;
  if (nc_inq_att(netcdf->id, variable->id, name, &type, &length) || length > LONGEST_ATTRIBUTE) type = NC_NAT;
  if (type == NC_CHAR) {
    char *text = NEW(file->arena, char, length + 1);
    check(netcdf, nc_get_att_text(netcdf->id, variable->id, name, text));
    return (struct attribute){.text = text};
  }
  if (type == NC_STRING && length == 1) {
    char **string = NEW(file->arena, char *, 1);
    check(netcdf, nc_get_att_string(netcdf->id, variable->id, name, string));
    arena_defer(file->arena, free_string, (void *)string);
    return (struct attribute){.text = *string ? *string : ""};
  }
  if (!kind_of(type)) return (struct attribute){.text = ""};
  double *numbers = NEW(file->arena, double, length + 1);
  check(netcdf, nc_get_att_double(netcdf->id, variable->id, name, numbers));
  return (struct attribute){"", numbers, (int)length, kind_of(type) == 'f'};
}

static bool neighbour_of(const struct array_file *file, const char *name, struct array_file *neighbour) {
  const struct netcdf *netcdf = ((const struct variable *)file->context)->netcdf;
  int id = 0;
  if (nc_inq_varid(netcdf->id, name, &id)) return false;
  *neighbour = netcdf_variable(netcdf, id);
  return true;
}

static const char *take_name(const struct netcdf *netcdf) {
  return format(netcdf->arena, "%.*s", NC_MAX_NAME, netcdf->name);
}

static void read_dimensions(const struct netcdf *netcdf, int variable, struct array_file *file) {
  int dimensions[MOST_FILE_AXES];
  check(netcdf, nc_inq_vardimid(netcdf->id, variable, dimensions));
  for (int axis = 0; axis < file->rank; axis++) {
    size_t length = 0;
    check(netcdf, nc_inq_dim(netcdf->id, dimensions[axis], netcdf->name, &length));
    file->shape[axis] = (int64_t)length;
    file->dimensions[axis] = file->coordinates[axis] = take_name(netcdf);
  }
}

struct array_file netcdf_variable(const struct netcdf *netcdf, int variable) {
  struct arena *arena = netcdf->arena;
  check(netcdf, nc_inq_varname(netcdf->id, variable, netcdf->name));
  const char *name = take_name(netcdf);
  struct array_file file = {arena,
                            netcdf->place,
                            netcdf->path,
                            name,
                            FROM_NETCDF,
                            .read = read_block,
                            .attribute = attribute_of,
                            .neighbour = neighbour_of,
                            .context =
                                arena_copy(arena, &(struct variable){netcdf, variable}, sizeof(struct variable))};
  nc_type type = NC_NAT;
  size_t bytes = 0;
  check(netcdf, nc_inq_var(netcdf->id, variable, NULL, &type, &file.rank, NULL, NULL));
  if (file.rank > MOST_FILE_AXES) file.rank = 0;
  else file.kind = kind_of(type);
  if (file.rank) read_dimensions(netcdf, variable, &file);
  if (file.kind) check(netcdf, nc_inq_type(netcdf->id, type, NULL, &bytes));
  file.bytes = (int)bytes;
  if (file.kind && netcdf->margin) expect_whole(&file);
  return file;
}

struct array_file open_netcdf_array(struct arena *arena, const char *place, const char *path, const char *dataset) {
  const struct netcdf *netcdf = open_netcdf(arena, place, path);
  int variable = 0;
  if (!nc_inq_varid(netcdf->id, dataset + (*dataset == '/'), &variable)) return netcdf_variable(netcdf, variable);
  struct text names = text_new(arena);
  for (int i = 0; i < LESSER(netcdf->variables, MOST_LISTED_NAMES); i++)
    text_print(&names, "%s%s", i ? ", " : "", netcdf_variable(netcdf, i).name);
  refuse(netcdf, format(arena, "it has no dataset '%s'; it has %s", dataset, names.chars));
}

#else

struct array_file open_netcdf_array(struct arena *arena, const char *place, const char *path, const char *dataset) {
  (void)dataset;
  fail(arena->error, FAULT_MACHINE,
       "%scannot read %s: it is NetCDF 3, and this stpipe was built without NetCDF; nccopy -k nc4 converts it to "
       "NetCDF 4, which needs only HDF5",
       place, path);
}

#endif
