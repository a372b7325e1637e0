/* The folder and the name in a path, and the file that it leads to. */
#ifndef IO_FILES_PATHS_H
#define IO_FILES_PATHS_H

#include "support/text.h"

const char *name_in_folder(const char *path);
/* With its last slash. */
const char *folder_of(struct arena *arena, const char *path);

/* The one absolute spelling of a path, through all symbolic links. The file and its folders need not exist yet. */
const char *real_path(struct arena *arena, const char *path);
/* The same for its folder only. */
const char *in_real_folder(struct arena *arena, const char *path);

bool are_same_file(const char *a, const char *b);
/* Whether the name is taken, if only by a link that leads nowhere. */
bool path_exists(const char *path);
/* Rather than a folder, a device, a pipe or nothing. */
bool is_plain_file(const char *path);

typedef LIST(const char *) path_list;
/* The names in a folder; none if it is absent. */
path_list list_folder(struct arena *arena, const char *folder);

#endif
