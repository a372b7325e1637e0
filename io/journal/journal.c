#include "io/journal/journal.h"

#include "support/files.h"
#include "support/hash.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A note is the place and bytes of each change, then an ending. */
struct ending {
  uint64_t checksum, note_size;
  char mark[16];
};

static const char MARK[sizeof((struct ending){0}.mark)] = "stpipe journal 1";

bool journal_add(struct journal *journal, int phase, uint64_t offset, const void *bytes, size_t size) {
  if (journal->count == journal->capacity) {
    size_t capacity = 2 * journal->capacity + 16;
    struct change **more = reallocarray(journal->changes, capacity, sizeof(struct change *));
    if (!more) return false;
    journal->changes = more;
    journal->capacity = capacity;
  }
  struct change *change = malloc(sizeof *change + size);
  if (!change) return false;
  *change = (struct change){phase, {offset, size}};
  memcpy(change->bytes, bytes, size);
  size_t kept = 0;
  for (size_t i = 0; i < journal->count; i++)
    if (memcmp(&journal->changes[i]->place, &change->place, sizeof change->place) != 0)
      journal->changes[kept++] = journal->changes[i];
    else free(journal->changes[i]);
  journal->changes[kept] = change;
  journal->count = kept + 1;
  return true;
}

bool journal_read(const struct journal *journal, uint64_t offset, void *bytes, size_t size) {
  if (!read_at(journal->file, offset, bytes, size)) return false;
  for (size_t i = 0; i < journal->count; i++) {
    const struct change *change = journal->changes[i];
    uint64_t from = GREATER(offset, change->place.offset),
             to = LESSER(offset + size, change->place.offset + change->place.size);
    if (from < to) memcpy((char *)bytes + (from - offset), change->bytes + (from - change->place.offset), to - from);
  }
  return true;
}

/* The changes of a note, which lies at `limit`. It does not tell their phases, so each has its own. */
static bool make_changes(int file, const char *note, size_t size, uint64_t limit) {
  struct place_in_file place;
  for (size_t at = 0; size - at >= sizeof place; at += place.size) {
    memcpy(&place, note + at, sizeof place);
    at += sizeof place;
    errno = EBADMSG;
    if (place.size > size - at || place.offset > limit || place.size > limit - place.offset ||
        !write_at(file, place.offset, note + at, place.size) || !sync_descriptor(file))
      return false;
  }
  return true;
}

static int by_phase(const void *a, const void *b) {
  return (*(struct change *const *)a)->phase - (*(struct change *const *)b)->phase;
}

/* Returns the note with its ending, and the size without. */
static char *compose_note(const struct journal *journal, size_t *size) {
  *size = 0;
  for (size_t i = 0; i < journal->count; i++) *size += sizeof(struct place_in_file) + journal->changes[i]->place.size;
  char *note = malloc(*size + sizeof(struct ending)), *end = note;
  if (!note) return NULL;
  for (size_t i = 0; i < journal->count; i++) {
    const struct change *change = journal->changes[i];
    end = mempcpy(mempcpy(end, &change->place, sizeof change->place), change->bytes, change->place.size);
  }
  struct ending ending = {hash_bytes(0, note, *size), *size, {0}};
  memcpy(ending.mark, MARK, sizeof MARK);
  memcpy(end, &ending, sizeof ending);
  return note;
}

static bool barrier(struct journal *journal) {
  if (!sync_descriptor(journal->file)) journal->lost = errno;
  return !journal->lost;
}

static bool note_and_make(struct journal *journal, uint64_t offset) {
  qsort(journal->changes, journal->count, sizeof(struct change *), by_phase);
  size_t size;
  char *note = compose_note(journal, &size);
  bool made = note && write_at(journal->file, offset, note, size + sizeof(struct ending));
  free(note);
  for (size_t i = 0; i < journal->count && made; i++) {
    const struct change *change = journal->changes[i];
    made = (change->phase == (i ? journal->changes[i - 1]->phase : 0) || barrier(journal)) &&
           write_at(journal->file, change->place.offset, change->bytes, change->place.size);
  }
  return made && barrier(journal);
}

bool journal_commit(struct journal *journal, uint64_t size) {
  off_t end = lseek(journal->file, 0, SEEK_END);
  return end >= 0 && ((uint64_t)end >= size || !ftruncate(journal->file, (off_t)size)) && barrier(journal) &&
         (!journal->count || note_and_make(journal, GREATER((uint64_t)end, size))) &&
         !ftruncate(journal->file, (off_t)size);
}

void journal_forget(struct journal *journal) {
  for (size_t i = 0; i < journal->count; i++) free(journal->changes[i]);
  free(journal->changes);
  *journal = (struct journal){.file = journal->file, .lost = journal->lost};
}

bool journal_recover(int file) {
  struct ending ending;
  off_t end = lseek(file, 0, SEEK_END) - (off_t)sizeof ending;
  if (end < 0) return true;
  if (!read_at(file, end, &ending, sizeof ending)) return false;
  if (memcmp(ending.mark, MARK, sizeof MARK) != 0 || !ending.note_size || ending.note_size > (uint64_t)end) return true;
  uint64_t offset = end - ending.note_size;
  char *note = malloc(ending.note_size);
  bool sound = note && read_at(file, offset, note, ending.note_size);
  if (sound && hash_bytes(0, note, ending.note_size) == ending.checksum)
    sound = make_changes(file, note, ending.note_size, offset) && !ftruncate(file, (off_t)offset);
  free(note);
  return sound;
}
