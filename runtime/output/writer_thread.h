/* Writes files while the stepping goes on, and brings them to the disk in time. One batch of jobs runs at a time. */
#ifndef RUNTIME_OUTPUT_WRITER_THREAD_H
#define RUNTIME_OUTPUT_WRITER_THREAD_H

#include "support/arena.h"

#include <pthread.h>

/* Work that has failed may be done again. */
typedef void write_work(struct arena *files, struct arena *scratch, void *context);

struct write_job {
  write_work *work;
  void *context;
};

struct writer_thread {
  struct arena batch; /* for the owner to keep the jobs' data in, until they are done */
  size_t batch_bytes;
  LIST(struct write_job) jobs;
  struct write_job commit;
  pthread_t thread;
  bool is_running;

  pthread_mutex_t lock; /* of all below, and of the files */
  pthread_cond_t changed;
  struct error error; /* the jobs' own */
  struct arena files, scratch;
  int jobs_done;
  bool is_busy, has_failed, is_closing;
  double deadline;          /* of the next commit; infinite if nothing waits for one */
  double credit, credit_at; /* the seconds that early commits may take, as of a time */
};

/* `commit` brings what the jobs wrote to the disk. It follows them within seconds, in any thread, so it must not call
 * HDF5. Files are closed with the arena, after a last commit. */
struct writer_thread *writer_thread_new(struct arena *arena, write_work *commit, void *context);

/* These two work at once, in the caller's thread. No batch may be running. */
void writer_thread_do(struct writer_thread *thread, write_work *work, void *context);
void writer_thread_commit(struct writer_thread *thread);

void writer_thread_add(struct writer_thread *thread, write_work *work, void *context);
void writer_thread_start(struct writer_thread *thread, bool in_background);
/* Waits for the batch, and fails if it or a commit did. The next call takes up the jobs that are left. */
void writer_thread_finish(struct writer_thread *thread);

#endif
