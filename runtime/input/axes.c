/* Decides which axis of an array in a file is which of the field, and where to cut those that are left over. */
#include "pipelines/graph/lines.h"
#include "runtime/input/reading.h"

#include <inttypes.h>
#include <string.h>

struct matcher {
  struct arena *arena;
  const struct input *input;
  const struct array_file *file;
  const struct graph *graph;
  int rank; /* of the field */
  int64_t sizes[AXES];
  enum role roles[MOST_FILE_AXES];
  /* Axes of length one are in none of these. The field's are listed fastest first, and the file's slowest first. */
  int_list wanted, kept, extra;
  struct arrangement *result;
};

static _Noreturn void refuse(const struct matcher *matcher, const char *cause) {
  fail(matcher->arena->error, FAULT_INPUT, "%s%s %s", matcher->input->file.place, matcher->input->file.path, cause);
}

/* MATLAB shows its axes in the opposite order to that in which it stores them. */
static int shown_axis(const struct array_file *file, int position) {
  return file->origin == FROM_MATLAB ? file->rank - 1 - position : position;
}

static const char *file_shape(const struct matcher *matcher) {
  const struct array_file *file = matcher->file;
  struct text text = text_new(matcher->arena);
  for (int i = 0; i < file->rank; i++) {
    const char *name = file->origin == FROM_STPIPE ? NULL : file->dimensions[shown_axis(file, i)];
    text_print(&text, "%s%s%s%" PRId64, i ? ", " : "", name ? name : "", name ? " = " : "",
               file->shape[shown_axis(file, i)]);
  }
  return format(matcher->arena, "(%s%s)", text.chars, file->rank == 1 ? "," : "");
}

static int field_axis(const struct matcher *matcher, int position) {
  for (int axis = 0; axis <= position; axis++) position += slot_lacks(matcher->graph, matcher->input->slot) >> axis & 1;
  return matcher->graph->domain.mesh && position ? AXES - 1 : position;
}

static const char *field_shape(const struct matcher *matcher) {
  static const char *const counts[2][AXES] = {{"nx", "ny", "nz"}, {"cells", NULL, "levels"}};
  struct text names = text_new(matcher->arena), sizes = text_new(matcher->arena);
  if (matcher->input->is_series) {
    text_print(&names, "time%s", matcher->rank ? ", " : ",");
    text_print(&sizes, "any%s", matcher->rank ? ", " : ",");
  }
  for (int i = matcher->rank - 1; i >= 0; i--) {
    const char *comma = i ? ", " : matcher->rank == 1 && !matcher->input->is_series ? "," : "";
    text_print(&names, "%s%s", counts[matcher->graph->domain.mesh != NULL][field_axis(matcher, i)], comma);
    text_print(&sizes, "%" PRId64 "%s", matcher->sizes[field_axis(matcher, i)], comma);
  }
  return names.length ? format(matcher->arena, "(%s) = (%s)", names.chars, sizes.chars) : "()";
}

static _Noreturn void refuse_shape(const struct matcher *matcher) {
  const struct array_file *file = matcher->file;
  bool transposed = file->rank >= matcher->rank && matcher->rank > 1 && !*matcher->input->choices.dimensions;
  char letters[AXES + 1] = "";
  for (int i = 0; i < matcher->rank && transposed; i++) {
    letters[i] = axis_letter(field_axis(matcher, i));
    transposed = file->shape[file->rank - matcher->rank + i] == matcher->sizes[field_axis(matcher, i)];
  }
  const char *cure = transposed       ? format(matcher->arena, "; if it is transposed, write dimensions = \"%s%s\"",
                                         file->rank > matcher->rank ? "t" : "", letters)
                     : file->rank > 1 ? "; `dimensions` says which axis is which"
                                      : "";
  refuse(matcher, format(matcher->arena, "has the shape %s, but the field needs %s%s", file_shape(matcher),
                         field_shape(matcher), cure));
}

/* The letters name all the axes, or all that are longer than one. */
static void take_given_roles(struct matcher *matcher) {
  const struct array_file *file = matcher->file;
  const char *letter = matcher->input->choices.dimensions;
  int count = (int)strlen(letter), longer = 0;
  for (int axis = 0; axis < file->rank; axis++) longer += file->shape[axis] != 1;
  if (count != file->rank && count != longer)
    refuse(matcher, format(matcher->arena, "has the shape %s, so `dimensions` needs %d letters, not %d",
                           file_shape(matcher), file->rank, count));
  for (int i = 0; i < file->rank; i++) {
    int axis = shown_axis(file, i);
    if (count != file->rank && file->shape[axis] == 1) continue;
    matcher->roles[axis] = *letter == 't' ? ROLE_TIME : (enum role)(*letter - 'x');
    letter++;
  }
}

/* A role that two axes claim tells nothing. The cells of a mesh follow no direction. */
static void read_roles(struct matcher *matcher) {
  const struct array_file *file = matcher->file;
  int claims[ROLE_UNKNOWN + 1] = {0};
  for (int axis = 0; axis < file->rank; axis++) {
    enum role role = axis_role(file, axis);
    matcher->roles[axis] = matcher->graph->domain.mesh && role < ROLE_Z ? ROLE_UNKNOWN : role;
    claims[role] += file->shape[axis] != 1;
  }
  for (int axis = 0; axis < file->rank; axis++)
    if (claims[matcher->roles[axis]] > 1) matcher->roles[axis] = ROLE_UNKNOWN;
}

static void find_roles(struct matcher *matcher) {
  for (int axis = 0; axis < MOST_FILE_AXES; axis++) matcher->roles[axis] = ROLE_UNKNOWN;
  if (*matcher->input->choices.dimensions) take_given_roles(matcher);
  else if (matcher->file->origin != FROM_STPIPE) read_roles(matcher);
  else if (matcher->file->rank > matcher->rank) matcher->roles[0] = ROLE_TIME;
}

/* The axis that is known to be time, or else the first. */
static void find_records(struct matcher *matcher) {
  int axis = matcher->file->rank - 1;
  while (axis > 0 && matcher->roles[axis] != ROLE_TIME) axis--;
  if (axis < 0 || matcher->roles[axis] < ROLE_TIME) refuse_shape(matcher);
  matcher->roles[axis] = ROLE_TIME;
  matcher->result->time = axis;
}

static bool is_wanted(const struct matcher *matcher, enum role role) {
  return int_list_find(&matcher->wanted, (int)role) >= 0;
}

/* The first to go is time. An axis that the field lacks, such as z in a plane, stays only if nothing else can serve. */
static int least_wanted(const struct matcher *matcher) {
  int known = 0, best = 0, best_score = -1;
  for (int i = 0; i < matcher->kept.count; i++) known += matcher->roles[matcher->kept.at[i]] < ROLE_TIME;
  for (int i = 0; i < matcher->kept.count; i++) {
    enum role role = matcher->roles[matcher->kept.at[i]];
    int score = role == ROLE_TIME          ? 9
                : role == ROLE_UNKNOWN     ? (known >= matcher->wanted.count ? 8 : 1)
                : is_wanted(matcher, role) ? 0
                                           : 2 + (int)role;
    if (score > best_score) best = i;
    best_score = GREATER(best_score, score);
  }
  return best;
}

static void set_extra_axes_aside(struct matcher *matcher) {
  int_list *kept = &matcher->kept;
  for (int axis = 0; axis < matcher->file->rank; axis++)
    if (matcher->file->shape[axis] != 1 && axis != matcher->result->time) APPEND(matcher->arena, *kept, axis);
  while (kept->count > matcher->wanted.count) {
    int i = least_wanted(matcher);
    APPEND(matcher->arena, matcher->extra, kept->at[i]);
    memmove(kept->at + i, kept->at + i + 1, (--kept->count - i) * sizeof(int));
  }
  if (kept->count < matcher->wanted.count) refuse_shape(matcher);
}

/* The field's axis for a kept one that has a role. A section, such as (z, x) for a plane, keeps the order x, y, z. */
static int axis_by_role(const struct matcher *matcher, enum role role) {
  int before = 0, after = 0;
  if (role == ROLE_TIME)
    refuse(matcher, format(matcher->arena,
                           "has the shape %s, of which one axis is time, but the field needs %s; if that axis is "
                           "not time, `dimensions` says which it is",
                           file_shape(matcher), field_shape(matcher)));
  if (*matcher->input->choices.dimensions && !is_wanted(matcher, role)) refuse_shape(matcher);
  for (int i = 0; i < matcher->kept.count; i++) {
    enum role other = matcher->roles[matcher->kept.at[i]];
    before += other < role;
    after += other > role && other < ROLE_TIME;
  }
  int own = role == ROLE_Z ? AXES : int_list_find(&matcher->wanted, (int)role);
  return matcher->wanted.at[LESSER(GREATER(own, before), matcher->wanted.count - 1 - after)];
}

static void match_by_roles(const struct matcher *matcher) {
  int *axes = matcher->result->axes, next = 0;
  for (int i = 0; i < matcher->kept.count; i++) {
    enum role role = matcher->roles[matcher->kept.at[i]];
    if (role != ROLE_UNKNOWN) axes[axis_by_role(matcher, role)] = matcher->kept.at[i];
  }
  for (int i = matcher->kept.count - 1; i >= 0; i--) {
    if (matcher->roles[matcher->kept.at[i]] != ROLE_UNKNOWN) continue;
    while (axes[matcher->wanted.at[next]] >= 0) next++;
    axes[matcher->wanted.at[next]] = matcher->kept.at[i];
  }
}

/* In MATLAB, meshgrid makes u(y, x) and ndgrid u(x, y). Only the lengths can tell. */
static void match_by_lengths(const struct matcher *matcher) {
  bool ambiguous = false, taken[MOST_FILE_AXES] = {0};
  for (int w = 0; w < matcher->wanted.count; w++) {
    int axis = matcher->wanted.at[w], *found = &matcher->result->axes[axis];
    for (int i = 0; i < matcher->kept.count; i++) {
      if (taken[i] || matcher->file->shape[matcher->kept.at[i]] != matcher->sizes[axis]) continue;
      ambiguous |= *found >= 0;
      taken[i] = *found < 0;
      if (taken[i]) *found = matcher->kept.at[i];
    }
    if (*found < 0) refuse_shape(matcher);
  }
  const char *rest = &"zt"[matcher->rank < AXES];
  int more = matcher->rank / AXES + (matcher->extra.count > 0);
  if (ambiguous)
    refuse(matcher, format(matcher->arena,
                           "holds a MATLAB array of size %s, which fits in more than one way; write dimensions = "
                           "\"yx%.*s\" if it is as meshgrid makes it, or \"xy%.*s\" if as ndgrid does",
                           file_shape(matcher), more, rest, more, rest));
}

static const char *axis_name(const struct matcher *matcher, int axis) {
  const char *name = matcher->file->dimensions[axis];
  return name ? format(matcher->arena, "'%s'", name)
              : format(matcher->arena, "an axis of length %" PRId64, matcher->file->shape[axis]);
}

static void find_directions(const struct matcher *matcher) {
  for (int w = 0; w < matcher->wanted.count && matcher->file->origin != FROM_STPIPE; w++) {
    int own = matcher->wanted.at[w], axis = matcher->result->axes[own];
    enum direction direction = matcher->graph->domain.mesh && !own ? ASCENDING : axis_direction(matcher->file, axis);
    struct array_file coordinate;
    bool descends = line_direction(matcher->graph, own) < 0 && open_coordinate(matcher->file, axis, &coordinate);
    matcher->result->reversed[own] = direction == (descends ? ASCENDING : DESCENDING);
    if (direction == SHUFFLED && !*matcher->input->choices.dimensions)
      refuse(matcher, format(matcher->arena,
                             "has coordinates along %s that neither rise nor fall; sort them, or give `dimensions` to "
                             "take them as they are stored",
                             axis_name(matcher, axis)));
  }
}

static void cut_at(const struct matcher *matcher, int axis, int64_t frame) {
  const struct array_file *file = matcher->file;
  int64_t count = file->origin == FROM_STPIPE && !axis ? file->frames : file->shape[axis];
  if (frame >= count || -frame > count)
    refuse(matcher, format(matcher->arena, "has %" PRId64 " whole frames, counted from 0", count));
  matcher->result->start[axis] = frame < 0 ? frame + count : frame;
}

/* Without `frame`, a time series gives its latest. */
static void cut_at_latest(const struct matcher *matcher) {
  const struct array_file *file = matcher->file;
  for (int axis = 0; axis < file->rank; axis++)
    if (matcher->roles[axis] == ROLE_TIME)
      cut_at(matcher, axis, file->origin != FROM_STPIPE && axis_direction(file, axis) == DESCENDING ? 0 : -1);
}

static void choose_frames(struct matcher *matcher) {
  const struct array_file *file = matcher->file;
  const struct input_choices *choices = &matcher->input->choices;
  int_list *extra = &matcher->extra;
  if (!choices->frame_count && (!extra->count || (extra->count == 1 && matcher->roles[extra->at[0]] == ROLE_TIME))) {
    cut_at_latest(matcher);
    return;
  }
  for (int axis = 0; axis < file->rank && extra->count < LESSER(choices->frame_count, file->rank - matcher->rank);
       axis++)
    if (file->shape[axis] == 1 && axis != matcher->result->time) APPEND(matcher->arena, *extra, axis);
  if (!extra->count) refuse(matcher, "is one array, and has no frames");
  struct text names = text_new(matcher->arena);
  for (int i = 0, n = 0; i < file->rank; i++) {
    int axis = shown_axis(file, i);
    if (int_list_find(extra, axis) < 0) continue;
    text_print(&names, "%s%s", n ? " and " : "", axis_name(matcher, axis));
    if (choices->frame_count == extra->count) cut_at(matcher, axis, choices->frames[n]);
    n++;
  }
  if (choices->frame_count != extra->count)
    refuse(matcher, format(matcher->arena,
                           "has the shape %s, and the field lacks %s; say where to cut with %s, counting from 0, "
                           "or from -1 for the last",
                           file_shape(matcher), names.chars,
                           extra->count > 1 ? "frame = [M, N], an index for each" : "frame = N"));
}

struct arrangement arrange_axes(const struct graph *graph, const struct input *input, const struct array_file *file) {
  struct arrangement result = {.axes = {-1, -1, -1}, .time = -1};
  struct matcher matcher = {file->arena, input, file, graph, .result = &result};
  struct box box = slot_box(graph, input->slot, input->location);
  matcher.rank = graph->domain.mesh ? mesh_rank(&graph->domain)
                                    : graph->domain.dimensions - __builtin_popcount(slot_lacks(graph, input->slot));
  for (int axis = 0; axis < AXES; axis++)
    if ((matcher.sizes[axis] = box_size(&box, axis)) > 1) APPEND(matcher.arena, matcher.wanted, axis);
  find_roles(&matcher);
  if (input->is_series) find_records(&matcher);
  set_extra_axes_aside(&matcher);
  (file->origin == FROM_MATLAB && !*input->choices.dimensions ? match_by_lengths : match_by_roles)(&matcher);
  for (int w = 0; w < matcher.wanted.count; w++) {
    int axis = matcher.wanted.at[w];
    if (result.axes[axis] < 0 || file->shape[result.axes[axis]] != matcher.sizes[axis]) refuse_shape(&matcher);
  }
  choose_frames(&matcher);
  find_directions(&matcher);
  return result;
}
