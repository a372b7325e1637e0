#include "runtime/output/writer_thread.h"

#include "support/clock.h"

#include <math.h>
#include <signal.h>

/* A commit takes several syncs. It follows each batch at once while commits have taken no more than a share of the
 * time, and otherwise serves all the batches of the next seconds. */
static const double LONGEST_WAIT = 2, COMMITS_SHARE = 0.03, MOST_CREDIT = 0.2;
enum { SLOW_BATCH_BYTES = 1 << 24 };

struct attempted_job {
  struct writer_thread *thread;
  struct write_job job;
};

static void do_work(void *context) {
  struct attempted_job *attempted = context;
  attempted->job.work(&attempted->thread->files, &attempted->thread->scratch, attempted->job.context);
}

/* From here on, the static functions are called with the lock held. */
static bool run_job(struct writer_thread *thread, struct write_job job) {
  bool done = attempt(&thread->error, do_work, &(struct attempted_job){thread, job});
  arena_clear(&thread->scratch);
  thread->has_failed |= !done;
  return done;
}

static bool commit(struct writer_thread *thread) {
  if (isinf(thread->deadline)) return true;
  double began = wall_seconds();
  bool done = run_job(thread, thread->commit);
  thread->credit -= wall_seconds() - began;
  thread->deadline = done ? INFINITY : wall_seconds() + LONGEST_WAIT;
  return done;
}

static bool write_and_owe_commit(struct writer_thread *thread, struct write_job job) {
  thread->deadline = fmin(thread->deadline, wall_seconds() + LONGEST_WAIT);
  return run_job(thread, job);
}

static void commit_if_due(struct writer_thread *thread) {
  double now = wall_seconds();
  thread->credit = fmin(thread->credit + COMMITS_SHARE * (now - thread->credit_at), MOST_CREDIT);
  thread->credit_at = now;
  if (!thread->has_failed && (thread->credit > 0 || now >= thread->deadline || !thread->is_running)) commit(thread);
}

/* Earlier frames do not wait behind a large one. */
static void run_batch(struct writer_thread *thread) {
  if (thread->batch_bytes > SLOW_BATCH_BYTES) commit(thread);
  while (!thread->has_failed && thread->jobs_done < thread->jobs.count)
    thread->jobs_done += write_and_owe_commit(thread, thread->jobs.at[thread->jobs_done]);
  commit_if_due(thread);
}

static void wait_until(struct writer_thread *thread, double time) {
  struct timespec limit = {(time_t)time, (long)(1e9 * (time - floor(time)))};
  pthread_cond_timedwait(&thread->changed, &thread->lock, &limit);
}

/* It looks up often enough to meet the deadline of a batch that the owner ran. */
static void *serve(void *context) {
  struct writer_thread *thread = context;
  pthread_mutex_lock(&thread->lock);
  while (thread->is_busy || !thread->is_closing) {
    if (thread->is_busy) {
      run_batch(thread);
      thread->is_busy = false;
      pthread_cond_broadcast(&thread->changed);
    } else if (wall_seconds() >= thread->deadline) commit(thread);
    else wait_until(thread, fmin(thread->deadline, wall_seconds() + LONGEST_WAIT));
  }
  pthread_mutex_unlock(&thread->lock);
  return NULL;
}

/* Signals are for the program's own threads. Without a thread, the caller does all at once. */
static void lock_and_launch(struct writer_thread *thread) {
  pthread_mutex_lock(&thread->lock);
  if (thread->is_running) return;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  thread->is_running = !pthread_create(&thread->thread, NULL, serve, thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void unlock_and_report(struct writer_thread *thread) {
  bool has_failed = thread->has_failed;
  thread->has_failed = false;
  if (!has_failed) {
    pthread_mutex_unlock(&thread->lock);
    return;
  }
  struct error failure = thread->error;
  pthread_mutex_unlock(&thread->lock);
  fail(thread->batch.error, failure.fault, "%s", failure.message);
}

static void dismiss(void *context) {
  struct writer_thread *thread = context;
  pthread_mutex_lock(&thread->lock);
  thread->is_closing = true;
  pthread_cond_broadcast(&thread->changed);
  pthread_mutex_unlock(&thread->lock);
  if (thread->is_running) pthread_join(thread->thread, NULL);
  commit(thread);
  arena_clear(&thread->files);
  arena_clear(&thread->batch);
  pthread_cond_destroy(&thread->changed);
  pthread_mutex_destroy(&thread->lock);
}

struct writer_thread *writer_thread_new(struct arena *arena, write_work *commit, void *context) {
  struct writer_thread *thread = NEW(arena, struct writer_thread, 1);
  thread->batch.error = arena->error;
  thread->files.error = thread->scratch.error = &thread->error;
  thread->commit = (struct write_job){commit, context};
  thread->deadline = INFINITY;
  thread->credit = MOST_CREDIT;
  thread->credit_at = wall_seconds();
  pthread_condattr_t steady;
  pthread_condattr_init(&steady);
  pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
  pthread_cond_init(&thread->changed, &steady);
  pthread_condattr_destroy(&steady);
  pthread_mutex_init(&thread->lock, NULL);
  arena_defer(arena, dismiss, thread);
  return thread;
}

void writer_thread_do(struct writer_thread *thread, write_work *work, void *context) {
  lock_and_launch(thread);
  if (!thread->has_failed && commit(thread)) write_and_owe_commit(thread, (struct write_job){work, context});
  unlock_and_report(thread);
}

void writer_thread_commit(struct writer_thread *thread) {
  pthread_mutex_lock(&thread->lock);
  commit(thread);
  unlock_and_report(thread);
}

void writer_thread_add(struct writer_thread *thread, write_work *work, void *context) {
  APPEND(&thread->batch, thread->jobs, (struct write_job){work, context});
}

void writer_thread_start(struct writer_thread *thread, bool in_background) {
  if (!thread->jobs.count) {
    writer_thread_commit(thread);
    return;
  }
  lock_and_launch(thread);
  bool hands_over = thread->is_busy = in_background && thread->is_running;
  pthread_mutex_unlock(&thread->lock);
  if (hands_over) pthread_cond_broadcast(&thread->changed);
  else writer_thread_finish(thread);
}

void writer_thread_finish(struct writer_thread *thread) {
  pthread_mutex_lock(&thread->lock);
  while (thread->is_busy) pthread_cond_wait(&thread->changed, &thread->lock);
  if (!thread->has_failed && thread->jobs_done < thread->jobs.count) run_batch(thread);
  if (thread->jobs_done == thread->jobs.count) {
    arena_clear(&thread->batch);
    thread->jobs = (__typeof__(thread->jobs)){0};
    thread->batch_bytes = 0;
    thread->jobs_done = 0;
  }
  unlock_and_report(thread);
}
