#include "runtime/scribe.h"

static void join(struct scribe *scribe) {
  if (scribe->running) pthread_join(scribe->thread, NULL);
  scribe->running = false;
}

static void dismiss(void *context) {
  struct scribe *scribe = context;
  join(scribe);
  arena_clear(&scribe->scratch);
  arena_clear(&scribe->files);
  arena_clear(&scribe->batch);
}

struct scribe *scribe_new(struct arena *arena) {
  struct scribe *scribe = NEW(arena, struct scribe, 1);
  scribe->batch.error = arena->error;
  scribe->files.error = scribe->scratch.error = &scribe->error;
  arena_defer(arena, dismiss, scribe);
  return scribe;
}

struct errand {
  struct scribe *scribe;
  struct scribe_job job;
};

static void run_errand(void *context) {
  struct errand *errand = context;
  errand->job.work(&errand->scribe->files, &errand->scribe->scratch, errand->job.context);
}

static bool run_job(struct scribe *scribe, struct scribe_job job) {
  bool done = attempt(&scribe->error, run_errand, &(struct errand){scribe, job});
  arena_clear(&scribe->scratch);
  return done;
}

static _Noreturn void pass_failure_on(struct scribe *scribe) {
  fail(scribe->batch.error, scribe->error.fault, "%s", scribe->error.message);
}

void scribe_do(struct scribe *scribe, scribe_work *work, void *context) {
  if (!run_job(scribe, (struct scribe_job){work, context})) pass_failure_on(scribe);
}

void scribe_add(struct scribe *scribe, scribe_work *work, void *context) {
  APPEND(&scribe->batch, scribe->jobs, (struct scribe_job){work, context});
}

static void *run_batch(void *context) {
  struct scribe *scribe = context;
  for (int i = 0; i < scribe->jobs.count && !scribe->failed; i++) scribe->failed = !run_job(scribe, scribe->jobs.at[i]);
  return NULL;
}

void scribe_start(struct scribe *scribe, bool in_background) {
  scribe->running = in_background && scribe->jobs.count && !pthread_create(&scribe->thread, NULL, run_batch, scribe);
  if (scribe->running) return;
  run_batch(scribe);
  scribe_finish(scribe);
}

void scribe_finish(struct scribe *scribe) {
  join(scribe);
  arena_clear(&scribe->batch);
  scribe->jobs = (__typeof__(scribe->jobs)){0};
  scribe->batch_bytes = 0;
  bool failed = scribe->failed;
  scribe->failed = false;
  if (failed) pass_failure_on(scribe);
}
