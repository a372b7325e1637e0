/* The names of the files that a run writes. */
#include "runtime/output/outputs.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_DIGITS = 6, MOST_DIGITS = 18 };

const char *frame_path(struct arena *arena, const struct output *output, int variable, int64_t frame) {
  const char *extension = strrchr(output->file, '.');
  const char *name = output->variables.count > 1 ? format(arena, "_%s", output->variables.at[variable].name) : "";
  return format(arena, "%.*s%s_%0*lld%s", (int)(extension - output->file), output->file, name, FEWEST_DIGITS,
                (long long)frame, extension);
}

const char *saved_path(struct arena *arena, const char *folder, const char *field) {
  return format(arena, "%s/%s.npy", folder, field);
}

const char *trace_path(struct arena *arena, const struct outputs *outputs) {
  const char *path = outputs->context->options.trace;
  return outputs->context->ranks.rank ? format(arena, "%s.%d", path, outputs->context->ranks.rank) : path;
}

const char *real_output_path(struct arena *arena, const struct output *output) {
  return (has_numbered_frames(output) ? in_real_folder : real_path)(arena, output->file);
}

struct sequence frame_sequence(struct arena *arena, const struct output *output, int variable) {
  const char *first = in_real_folder(arena, frame_path(arena, output, variable, 0)), *extension = strrchr(first, '.');
  return (struct sequence){arena_string(arena, first, extension - FEWEST_DIGITS - first), extension};
}

int64_t number_in_sequence(const struct sequence *sequence, const char *path) {
  if (strncmp(path, sequence->start, strlen(sequence->start)) != 0) return -1;
  const char *number = path + strlen(sequence->start);
  size_t digits = strspn(number, "0123456789");
  bool is_frame = (digits == FEWEST_DIGITS || (digits > FEWEST_DIGITS && digits <= MOST_DIGITS && *number != '0')) &&
                  !strcmp(number + digits, sequence->extension);
  return is_frame ? strtoll(number, NULL, 10) : -1;
}

static int by_path(const void *a, const void *b) {
  return strcmp(((const struct frame_file *)a)->path, ((const struct frame_file *)b)->path);
}

frame_list existing_frames(struct arena *arena, const struct output *output) {
  frame_list frames = {0};
  const char *folder = folder_of(arena, real_output_path(arena, output));
  path_list names = list_folder(arena, folder);
  for (int variable = 0; variable < output->variables.count; variable++) {
    struct sequence sequence = frame_sequence(arena, output, variable);
    sequence.start = name_in_folder(sequence.start);
    for (int i = 0; i < names.count; i++) {
      int64_t number = number_in_sequence(&sequence, names.at[i]);
      if (number >= 0) APPEND(arena, frames, (struct frame_file){format(arena, "%s%s", folder, names.at[i]), number});
    }
  }
  if (frames.count) qsort(frames.at, frames.count, sizeof *frames.at, by_path);
  return frames;
}
