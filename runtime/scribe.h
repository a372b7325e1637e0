/* Writes files, in a thread of its own if asked, so that stepping can go on. One batch of jobs runs at a time. */
#ifndef RUNTIME_SCRIBE_H
#define RUNTIME_SCRIBE_H

#include "support/arena.h"

#include <pthread.h>

typedef void scribe_work(struct arena *files, struct arena *scratch, void *context);

struct scribe_job {
  scribe_work *work;
  void *context;
};

struct scribe {
  struct arena batch; /* for the owner to keep the jobs' data in, until they are done */
  size_t batch_bytes;
  LIST(struct scribe_job) jobs;
  struct error error; /* the jobs' own */
  struct arena files, scratch;
  pthread_t thread;
  bool running, failed;
};

/* Files are closed with the arena, once the jobs have ended. */
struct scribe *scribe_new(struct arena *arena);

/* Does a job at once. No batch may be running. */
void scribe_do(struct scribe *scribe, scribe_work *work, void *context);

void scribe_add(struct scribe *scribe, scribe_work *work, void *context);
void scribe_start(struct scribe *scribe, bool in_background);
/* Waits for the batch, and fails if it did. */
void scribe_finish(struct scribe *scribe);

#endif
