/* Numbered backups of the files that a run is about to replace or cut short: `run.h5` becomes `run.h5.~1~`. */
#ifndef IO_BACKUPS_H
#define IO_BACKUPS_H

#include "io/series/series.h"

struct backup {
  const char *path;                   /* in its real folder */
  bool stays;                         /* it will be cut short, so it is copied rather than moved */
  const struct series_header *header; /* of the series that will take its place, or NULL */
  const char *series;                 /* that it describes, as the output names it, if it is XDMF; or NULL */
  const char *kept;                   /* the backup's path, once it is made */
};

/* Those of one run share their number. */
struct backups {
  LIST(struct backup) files;
  int made;
  int64_t bytes;
};

/* Does nothing if there is no such file. */
void backups_add(struct arena *arena, struct backups *backups, struct backup backup);

/* Both return once the folders' changes are on the disk. The second removes what would have been moved. */
void backups_make(struct arena *arena, struct backups *backups);
void backups_forgo(struct arena *scratch, struct backups *backups);

/* Removes the backups if the files that took their places hold all that they do. */
void backups_drop_if_remade(struct arena *scratch, struct backups *backups);

/* Says in one line what has been kept. It allocates nothing, so it can follow any failure. */
void backups_describe(const struct backups *backups, char *line, size_t room);

#endif
