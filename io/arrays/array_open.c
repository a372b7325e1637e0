/* Tells the kind of a file by its content, and opens an array in it. */
#include "io/arrays/array.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_BYTES = 512 };

void refuse_array(const struct array_file *file, const char *cause) {
  fail(file->arena->error, FAULT_INPUT, "%scannot read %s: %s", file->place, file->path, cause);
}

struct attribute read_attribute(const struct array_file *file, const char *name) {
  return file->attribute ? file->attribute(file, name) : (struct attribute){.text = ""};
}

bool open_neighbour(const struct array_file *file, const char *name, struct array_file *neighbour) {
  return name && *name && file->neighbour && file->neighbour(file, name, neighbour);
}

/* The start of a file, and whether HDF5's signature is in any place where it may be. */
struct head {
  char bytes[HEAD_BYTES];
  size_t length;
  bool is_hdf5;
};

static bool has_hdf5_signature(int descriptor, off_t size) {
  char signature[8];
  for (off_t offset = 0; offset < size; offset = GREATER(2 * offset, HEAD_BYTES))
    if (read_at(descriptor, offset, signature, sizeof signature) && !memcmp(signature, "\x89HDF\r\n\x1A\n", 8))
      return true;
  return false;
}

static struct head read_head(const struct array_file *file) {
  struct head head = {0};
  struct stat status = {0};
  int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) refuse_array(file, strerror(errno));
  if (!fstat(descriptor, &status) && S_ISREG(status.st_mode) && read_at(descriptor, 0, head.bytes, HEAD_BYTES)) {
    head.length = LESSER(status.st_size, HEAD_BYTES);
    head.is_hdf5 = has_hdf5_signature(descriptor, status.st_size);
  }
  close(descriptor);
  if (S_ISDIR(status.st_mode)) refuse_array(file, "it is a folder; a Zarr store must be saved as NetCDF first");
  if (!head.length) refuse_array(file, "it is empty, or not a file");
  return head;
}

static bool begins_with(const struct head *head, const char *magic, size_t length) {
  return head->length >= length && !memcmp(head->bytes, magic, length);
}

#define MAGIC(string) string, sizeof(string) - 1

static const char *foreign_kind(const struct head *head) {
  static const struct {
    const char *magic;
    size_t length;
    const char *phrase;
  } kinds[] = {{MAGIC("MATLAB 5"), "a MATLAB 5 file; save it with -v7.3"},
               {MAGIC("MATLAB 7.3"), "a MATLAB 7.3 file that is cut short"},
               {MAGIC("PK"), "an .npz or another zip archive; save the array with numpy.save"},
               {MAGIC("GRIB"), "a GRIB file; convert it to NetCDF"},
               {MAGIC("BUFR"), "a BUFR file"},
               {MAGIC("\x0E\x03\x13\x01"), "an HDF4 file; convert it with h4toh5"},
               {MAGIC("II*\0"), "a TIFF image"},
               {MAGIC("MM\0*"), "a TIFF image"},
               {MAGIC("II+\0"), "a TIFF image"},
               {MAGIC("MM\0+"), "a TIFF image"},
               {MAGIC("\x89PNG"), "a PNG image"},
               {MAGIC("\xFF\xD8\xFF"), "a JPEG image"},
               {MAGIC("SIMPLE  ="), "a FITS file"},
               {MAGIC("PAR1"), "a Parquet file"},
               {MAGIC("\xCD\xF3\x00\x01"), "a file in NASA's CDF, which is not NetCDF"},
               {MAGIC("\xD0\xCF\x11\xE0"), "an Excel or other Office file"},
               {MAGIC("\x80\x04\x95"), "a Python pickle; save the array with numpy.save"},
               {MAGIC("\x80\x05\x95"), "a Python pickle; save the array with numpy.save"},
               {MAGIC("\x1F\x8B"), "compressed with gzip; unpack it"},
               {MAGIC("BZh"), "compressed with bzip2; unpack it"},
               {MAGIC("\xFD\x37zXZ"), "compressed with xz; unpack it"},
               {MAGIC("\x28\xB5\x2F\xFD"), "compressed with zstd; unpack it"},
               {MAGIC("# vtk"), "a VTK file"},
               {MAGIC("$MeshFormat"), "a Gmsh file, which belongs in mesh.file"},
               {MAGIC("version https://git-lfs"), "a Git LFS pointer; fetch the data with git lfs pull"},
               {MAGIC("netcdf "), "the text of a NetCDF file; convert it with ncgen"},
               {MAGIC("\xFF\xFE"), "text, such as CSV"},
               {MAGIC("<"), "XML or HTML"}};
  for (int i = 0; i < COUNT_OF(kinds); i++)
    if (begins_with(head, kinds[i].magic, kinds[i].length)) return kinds[i].phrase;
  /* A bulletin's heading may come before a GRIB message. */
  if (memmem(head->bytes, head->length, MAGIC("\nGRIB"))) return "a GRIB file; convert it to NetCDF";
  for (size_t i = 0; i < head->length; i++)
    if ((unsigned char)head->bytes[i] < '\t') return "of an unknown kind, perhaps bare numbers";
  return "text, such as CSV";
}

struct array_file open_complex_array(struct arena *arena, const char *place, const char *path, const char *dataset) {
  struct array_file file = {.arena = arena, .place = place, .path = path};
  struct head head = read_head(&file);
  if (begins_with(&head, MAGIC("\x93NUMPY"))) return open_complex_npy(arena, place, path);
  if (begins_with(&head, MAGIC("CDF")) && head.bytes[3] <= 5) return open_netcdf_array(arena, place, path, dataset);
  if (head.is_hdf5) return open_hdf_array(arena, place, path, dataset);
  refuse_array(&file,
               format(arena, "it is %s\n  stpipe reads fields from NumPy (.npy), HDF5, NetCDF and MATLAB 7.3 files",
                      foreign_kind(&head)));
}

static struct array_file expect_real(struct array_file file) {
  if (file.is_complex)
    refuse_array(&file, "its elements are not real numbers; only a field with complex = true takes them");
  return file;
}

struct array_file open_array(struct arena *arena, const char *place, const char *path, const char *dataset) {
  return expect_real(open_complex_array(arena, place, path, dataset));
}

struct array_file open_npy(struct arena *arena, const char *place, const char *path) {
  return expect_real(open_complex_npy(arena, place, path));
}
