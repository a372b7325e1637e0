/* The journal's order is safe only if no number of a structure spans two sectors. A series from stpipe 0.1 was laid out
 * by HDF5's own driver, so it is written anew before it grows, along with all that its owner has added. */
#include "config.h"
#include "io/files/safety.h"

#ifdef HAVE_HDF5
#include "io/series/contents.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

/* HDF5 calls this and the next, so they do not unwind. */
static herr_t copy_attribute(hid_t from, const char *name, const H5A_info_t *facts, void *context) {
  (void)facts;
  hid_t to = *(hid_t *)context;
  if (H5Aexists(to, name) > 0) return 0;
  hid_t old = H5Aopen(from, name, H5P_DEFAULT), type = H5Aget_type(old), space = H5Aget_space(old);
  hid_t copy = H5Acreate2(to, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  void *values = calloc(GREATER(H5Sget_simple_extent_npoints(space), 1), H5Tget_size(type) + 1);
  bool found = values && H5Aread(old, type, values) >= 0, done = found && H5Awrite(copy, type, values) >= 0;
  if (found) H5Dvlen_reclaim(type, space, H5P_DEFAULT, values);
  free(values);
  H5Aclose(copy);
  H5Sclose(space);
  H5Tclose(type);
  H5Aclose(old);
  return done ? 0 : -1;
}

static herr_t copy_member(hid_t from, const char *name, const H5L_info_t *link, void *context) {
  hid_t to = *(hid_t *)context;
  if (link && link->type != H5L_TYPE_HARD) return H5Lcopy(from, name, to, name, H5P_DEFAULT, H5P_DEFAULT);
  if (link && H5Lexists(to, name, H5P_DEFAULT) <= 0) return H5Ocopy(from, name, to, name, H5P_DEFAULT, H5P_DEFAULT);
  hid_t object = H5Oopen(to, name, H5P_DEFAULT);
  herr_t result =
      H5Aiterate_by_name(from, name, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, copy_attribute, &object, H5P_DEFAULT);
  H5Oclose(object);
  return result;
}

struct old_frame {
  const struct series *series;
  int number;
  void *room;
};

static const void *read_old(const struct array_source *source, struct box piece) {
  const struct old_frame *frame = source->context;
  if (series_move_piece(frame->series, source->slot, frame->number, piece, frame->room, false) < 0)
    fail(frame->series->arena->error, FAULT_INPUT, "cannot go on in %s: it is damaged", frame->series->path);
  return frame->room;
}

static void copy_frames(struct arena *scratch, const struct series *old, struct series *copy, int frames) {
  struct old_frame frame = {old, 0, NEW(scratch, double, PIECE_ELEMENTS)};
  struct array_source *sources = NEW(scratch, struct array_source, old->header.count);
  for (int i = 0; i < old->header.count; i++)
    sources[i] = (struct array_source){
        variable_dimensions(&old->header, i), series_variable_box(old, i), old->header.single, read_old, &frame, i};
  for (struct arena *one = arena_child(scratch); frame.number < frames; frame.number++, arena_clear(one))
    series_append(copy, one, &old->times.at[frame.number], 1, sources);
}

void series_realign(struct arena *scratch, const char *path, const struct series_header *header, int frames) {
  const struct series *old = series_inspect(scratch, path, header);
  if (!old || old->times.count < frames || H5Aexists(old->file, REPEATABLE_ATTRIBUTE) != 0) return;
  int file = open_owned(scratch, path, O_RDWR);
  struct stat facts;
  if (fstat(file, &facts)) cannot_write(scratch, path);
  lock_file(scratch, file, path);
  struct series_header first = *header;
  const char *pipeline = series_pipeline(old), *version = hdf_text(scratch, old->file, "stpipe_version");
  first.pipeline = pipeline ? pipeline : header->pipeline;
  first.version = version ? version : header->version;
  first.is_altered = true;
  struct draft *draft = draft_open(scratch, real_path(scratch, path));
  struct arena *open = arena_child(scratch);
  struct series *copy = series_create(open, scratch, draft->path, &first);
  copy_frames(scratch, old, copy, frames);
  if (copy_member(old->file, ".", NULL, &copy->file) < 0 ||
      H5Literate(old->file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, copy_member, &copy->file) < 0 ||
      H5Fflush(copy->file, H5F_SCOPE_LOCAL) < 0)
    cannot_write(scratch, path);
  series_commit(copy);
  arena_clear(open);
  fchmod(fileno(draft->file), facts.st_mode & ACCESSPERMS);
  draft_commit(draft, true);
}

#endif
