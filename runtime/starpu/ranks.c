#include "runtime/starpu/ranks.h"

#include "config.h"
#include "runtime/starpu/launcher.h"

#include <stdlib.h>
#include <string.h>

#ifdef HAVE_MPI
#include <sched.h>
#include <starpu_mpi.h>
#include <unistd.h>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

struct communicators {
  MPI_Comm all, local;
  MPI_Datatype roll;
  MPI_Op merge;
  int64_t first_tag;
};

/* There is one StarPU-MPI in a process. Solvers share its communicator, and each has tags of its own. */
static struct {
  int users, serial;
  bool registered, ours;
  MPI_Comm communicator;
} transfers;

enum { TAG_BITS = 48, SERIALS = 1 << 14 };

/* The least of the ranks' answers counts. */
enum answer { FAILED, PRESENT, MEETING };

/* Every roll call has this form, since a rank that has failed cannot know which one the others are at. So a reduction
 * rides on it, and needs no collective of its own. */
enum { CARRIED_TALLIES = 64 };
struct roll {
  long first; /* the first rank that has failed; otherwise the count of ranks, and one more if all are meeting */
  double largest;
  struct brief_tally tallies[CARRIED_TALLIES];
};

static void merge_rolls(void *from, void *into, int *count, MPI_Datatype *type) {
  (void)type;
  const struct roll *other = from;
  for (struct roll *roll = into; roll < (struct roll *)into + *count; roll++, other++) {
    roll->first = LESSER(roll->first, other->first);
    roll->largest = fmax(roll->largest, other->largest);
    for (int i = 0; i < CARRIED_TALLIES; i++) brief_tally_merge(&roll->tallies[i], &other->tallies[i]);
  }
}

bool ranks_send_from_gpus(void) {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && defined(HAVE_CUDA)
  return MPIX_Query_cuda_support() && starpu_getenv_number("STARPU_MPI_GPUDIRECT") != 0;
#else
  return false;
#endif
}

const char *ranks_unavailable(void) { return NULL; }

bool ranks_have_mpi(void) {
  int started = 0;
  MPI_Initialized(&started);
  return started;
}

/* An MPI that does not understand its launcher starts alone in each process. */
static void expect_all_launched(struct error *error, struct launcher launcher) {
  int joined = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &joined);
  if (launcher.ranks > joined)
    fail(error, FAULT_MACHINE,
         "%s shows that at least %ld ranks were launched, but MPI joined %d; use the launcher of the MPI that stpipe "
         "was built with, or " TO_RUN_APART,
         launcher.variable, launcher.ranks, joined);
}

static void finalise(void *unused) {
  (void)unused;
  MPI_Finalize();
}

static void free_communicators(void *context) {
  struct communicators *own = context;
  int finalised = 0;
  MPI_Finalized(&finalised);
  if (finalised || own->all == MPI_COMM_NULL) return;
  MPI_Op_free(&own->merge);
  MPI_Type_free(&own->roll);
  MPI_Comm_free(&own->local);
  MPI_Comm_free(&own->all);
}

static void use_communicator(struct ranks *ranks, struct arena *arena, MPI_Comm communicator) {
  int provided = 0;
  MPI_Query_thread(&provided);
  if (provided < MPI_THREAD_MULTIPLE) fail(ranks->error, FAULT_MACHINE, "MPI must be started with MPI_THREAD_MULTIPLE");
  struct communicators *own = NEW(arena, struct communicators, 1);
  own->all = MPI_COMM_NULL;
  arena_defer(arena, free_communicators, own);
  MPI_Comm_dup(communicator, &own->all);
  MPI_Comm_split_type(own->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &own->local);
  MPI_Type_contiguous(sizeof(struct roll), MPI_BYTE, &own->roll);
  MPI_Type_commit(&own->roll);
  MPI_Op_create(merge_rolls, true, &own->merge);
  MPI_Comm_rank(own->all, &ranks->rank);
  MPI_Comm_size(own->all, &ranks->count);
  MPI_Comm_rank(own->local, &ranks->local_rank);
  MPI_Comm_size(own->local, &ranks->local_count);
  ranks->communicators = own;
}

void ranks_start(struct ranks *ranks, struct arena *arena) {
  struct launcher launcher = find_launcher(ranks->error);
  if (!launcher.wants_mpi) return;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
  arena_defer(arena, finalise, NULL);
  use_communicator(ranks, arena, MPI_COMM_WORLD);
  expect_all_launched(ranks->error, launcher);
}

void ranks_join(struct ranks *ranks, struct arena *arena, int communicator) {
  int started = 0, finalised = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finalised);
  MPI_Comm host = started && !finalised ? MPI_Comm_f2c(communicator) : MPI_COMM_NULL;
  if (!host || host == MPI_COMM_NULL) fail(ranks->error, FAULT_INPUT, "that is no communicator of a running MPI");
  if (host != MPI_COMM_SELF) expect_all_launched(ranks->error, find_launcher(ranks->error));
  use_communicator(ranks, arena, host);
}

/* A host's StarPU-MPI keeps the communicator, since it has no way to forget one. */
static void stop_transfers(void *is_user) {
  if (!*(bool *)is_user || --transfers.users || !transfers.ours) return;
  starpu_mpi_shutdown_comm(transfers.communicator);
  MPI_Comm_free(&transfers.communicator);
  transfers.registered = false;
}

static void open_transfers(struct ranks *ranks) {
  MPI_Comm_dup(ranks->communicators->all, &transfers.communicator);
  transfers.ours = !ranks->host_started_transfers;
  if (transfers.ours) setenv("STARPU_MPI_NOBIND", "1", 0);
  if (transfers.ours ? starpu_mpi_init_comm(NULL, NULL, false, transfers.communicator)
                     : starpu_mpi_comm_register(transfers.communicator))
    fail(ranks->error, FAULT_MACHINE, "StarPU-MPI did not start");
  transfers.registered = true;
}

void ranks_start_transfers(struct ranks *ranks, struct arena *arena) {
  if (ranks->count == 1) return;
  int likeness = MPI_CONGRUENT;
  if (transfers.registered) MPI_Comm_compare(transfers.communicator, ranks->communicators->all, &likeness);
  if (likeness != MPI_CONGRUENT)
    fail(ranks->error, FAULT_INPUT, "solvers that live side by side on several ranks need the same ranks");
  bool *is_user = NEW(arena, bool, 1); /* stopping takes all ranks, so nothing may fail after the roll call */
  arena_defer(arena, stop_transfers, is_user);
  transfers.serial = (int)ranks_largest(ranks, transfers.serial + 1) % SERIALS;
  ranks->communicators->first_tag = (int64_t)transfers.serial << TAG_BITS;
  if (!transfers.registered) open_transfers(ranks);
  transfers.users++;
  *is_user = true;
}

/* MPI's own wait spins, and would slow a rank that is compiling or writing. */
static void wait_politely(MPI_Request *request) {
  enum { EAGER_TRIES = 2000, NAP_MICROSECONDS = 100 };
  for (int done = 0, tries = 0; !MPI_Test(request, &done, MPI_STATUS_IGNORE) && !done; tries += tries < EAGER_TRIES) {
    if (tries < EAGER_TRIES) sched_yield();
    else usleep(NAP_MICROSECONDS);
  }
}

/* If any rank has failed, all get the first such rank's error. */
static enum answer answer_roll(struct ranks *ranks, enum answer own, struct roll *roll) {
  const struct communicators *communicators = ranks->communicators;
  struct error *error = ranks->error;
  roll->first = own == FAILED ? ranks->rank : ranks->count + (own == MEETING);
  MPI_Request request;
  MPI_Iallreduce(MPI_IN_PLACE, roll, 1, communicators->roll, communicators->merge, communicators->all, &request);
  wait_politely(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  int first = (int)roll->first;
  if (first >= ranks->count) return first == ranks->count ? PRESENT : MEETING;
  MPI_Bcast(&error->fault, sizeof error->fault, MPI_BYTE, first, ranks->communicators->all);
  MPI_Bcast(error->message, sizeof error->message, MPI_BYTE, first, ranks->communicators->all);
  size_t length = strlen(error->message);
  if (first) snprintf(error->message + length, sizeof error->message - length, " (on rank %d)", first);
  return FAILED;
}

static void call_roll(struct ranks *ranks, enum answer own, struct roll *roll) {
  enum answer least = own;
  do
    if (ranks->count > 1) least = answer_roll(ranks, own, roll);
  while (least != FAILED && least < own);
  if (least != FAILED) return;
  ranks->failed_together = true;
  fail_again(ranks->error);
}

void ranks_call_roll(struct ranks *ranks) { ranks_largest(ranks, -INFINITY); }
void ranks_meet(struct ranks *ranks) { call_roll(ranks, MEETING, &(struct roll){.largest = -INFINITY}); }

/* Within another attempt, an earlier failure of some rank must not be taken for this one's. */
bool ranks_attempt(struct ranks *ranks, void (*work)(void *), void *context) {
  if (ranks->error->catcher) ranks_call_roll(ranks);
  bool done = attempt(ranks->error, work, context), known = ranks->failed_together;
  if (ranks->count == 1) return done;
  ranks->failed_together = false;
  return !known && answer_roll(ranks, done ? PRESENT : FAILED, &(struct roll){.largest = -INFINITY}) != FAILED;
}

void ranks_share(struct ranks *ranks, void *data, size_t size) {
  ranks_call_roll(ranks);
  if (ranks->count > 1) MPI_Bcast(data, (int)size, MPI_BYTE, 0, ranks->communicators->all);
}

double ranks_largest(struct ranks *ranks, double number) {
  if (ranks->count == 1) return number;
  struct roll roll = {.largest = number};
  call_roll(ranks, PRESENT, &roll);
  return roll.largest;
}

void ranks_merge_tallies(struct ranks *ranks, st_word *tallies, int count) {
  for (; count > 0 && ranks->count > 1; count -= CARRIED_TALLIES) {
    struct roll roll = {0};
    int carried = LESSER(count, CARRIED_TALLIES);
    for (int i = 0; i < carried; i++) roll.tallies[i] = tally_in_brief(tallies + (size_t)i * ST_TALLY_WORDS);
    call_roll(ranks, PRESENT, &roll);
    for (int i = 0; i < carried; i++, tallies += ST_TALLY_WORDS) tally_from_brief(tallies, &roll.tallies[i]);
  }
}

void ranks_pass_on(struct ranks *ranks, const void *given, void *taken, size_t size) {
  int count = ranks->count, distance = count / 2;
  MPI_Request requests[2];
  MPI_Status statuses[2]; /* GCC takes MPICH's MPI_STATUSES_IGNORE for an empty array */
  MPI_Irecv(taken, (int)size, MPI_BYTE, (ranks->rank + count - distance) % count, 0, ranks->communicators->all,
            requests);
  MPI_Isend(given, (int)size, MPI_BYTE, (ranks->rank + distance) % count, 0, ranks->communicators->all, requests + 1);
  while (!MPI_Testall(2, requests, &distance, statuses) && !distance) sched_yield();
  MPI_Waitall(2, requests, statuses);
}

void ranks_gather_locally(struct ranks *ranks, const void *own, void *all, size_t size) {
  ranks_call_roll(ranks);
  if (ranks->count == 1) memcpy(all, own, size);
  else MPI_Allgather(own, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, ranks->communicators->local);
}

void ranks_merge_bits(struct ranks *ranks, st_word *words, int64_t count) {
  ranks_call_roll(ranks);
  for (int64_t done = 0; done < count && ranks->count > 1; done += 1 << 24)
    MPI_Allreduce(MPI_IN_PLACE, words + done, (int)LESSER(count - done, 1 << 24), MPI_UNSIGNED_LONG, MPI_BOR,
                  ranks->communicators->all);
}

/* Synchronous, so that pieces cannot pile up at the rank that writes. */
void ranks_send(struct ranks *ranks, int to, const void *data, size_t size) {
  MPI_Ssend(data, (int)size, MPI_BYTE, to, 0, ranks->communicators->all);
}

void ranks_receive(struct ranks *ranks, int from, void *data, size_t size) {
  MPI_Recv(data, (int)size, MPI_BYTE, from, 0, ranks->communicators->all, MPI_STATUS_IGNORE);
}

/* A send waits for its receive, or StarPU would allocate a buffer for each message that comes early. */
void ranks_post(struct ranks *ranks, bool sends, int other, int64_t tag, void *handle, void (*done)(void *),
                void *context) {
  if ((sends ? starpu_mpi_issend_detached : starpu_mpi_irecv_detached)(
          handle, other, ranks->communicators->first_tag + tag, transfers.communicator, done, context))
    fail(ranks->error, FAULT_MACHINE, "StarPU-MPI did not accept a message");
}

#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

const char *ranks_unavailable(void) { return "this stpipe was built without MPI"; }

void ranks_start(struct ranks *ranks, struct arena *arena) {
  struct launcher launcher = find_launcher(ranks->error);
  if (launcher.ranks > 1 || (launcher.wants_mpi && !launcher.variable))
    fail(ranks->error, FAULT_MACHINE, "%s, so its ranks would each run the whole pipeline; " TO_RUN_APART,
         ranks_unavailable());
}

bool ranks_have_mpi(void) { return false; }

void ranks_join(struct ranks *ranks, struct arena *arena, int communicator) {
  fail(ranks->error, FAULT_MACHINE, "%s", ranks_unavailable());
}

bool ranks_attempt(struct ranks *ranks, void (*work)(void *), void *context) {
  return attempt(ranks->error, work, context);
}
double ranks_largest(struct ranks *ranks, double number) { return number; }
void ranks_gather_locally(struct ranks *ranks, const void *own, void *all, size_t size) { memcpy(all, own, size); }
void ranks_start_transfers(struct ranks *ranks, struct arena *arena) {}
bool ranks_send_from_gpus(void) { return false; }
void ranks_pass_on(struct ranks *ranks, const void *given, void *taken, size_t size) {}
void ranks_call_roll(struct ranks *ranks) {}
void ranks_meet(struct ranks *ranks) {}
void ranks_share(struct ranks *ranks, void *data, size_t size) {}
void ranks_merge_tallies(struct ranks *ranks, st_word *tallies, int count) {}
void ranks_merge_bits(struct ranks *ranks, st_word *words, int64_t count) {}
void ranks_send(struct ranks *ranks, int to, const void *data, size_t size) {}
void ranks_receive(struct ranks *ranks, int from, void *data, size_t size) {}
void ranks_post(struct ranks *ranks, bool sends, int other, int64_t tag, void *handle, void (*done)(void *),
                void *context) {}

#endif

int ranks_find_unlike(struct ranks *ranks, uint64_t number) {
  uint64_t first = number;
  ranks_share(ranks, &first, sizeof first);
  return (int)-ranks_largest(ranks, first == number ? -ranks->count : -ranks->rank) % ranks->count;
}

struct preparation {
  struct ranks *ranks;
  struct arena *arena;
  void (*work)(struct arena *, void *);
  void *context;
};

static void prepare(void *context) {
  const struct preparation *preparation = context;
  preparation->work(preparation->arena, preparation->context);
  ranks_call_roll(preparation->ranks);
}

static void release_prepared(void *preparation) { arena_clear(((struct preparation *)preparation)->arena); }

void ranks_prepare(struct ranks *ranks, struct arena *arena, void (*work)(struct arena *, void *), void *context) {
  attempt_or_undo(ranks->error, prepare, release_prepared,
                  &(struct preparation){ranks, arena_child(arena), work, context});
}

const char *ranks_share_string(struct ranks *ranks, struct arena *arena, const char *string) {
  size_t size = string ? strlen(string) + 1 : 0;
  ranks_share(ranks, &size, sizeof size);
  if (!size) return NULL;
  char *shared = ranks->rank || !string ? NEW(arena, char, size) : arena_copy(arena, string, size);
  ranks_share(ranks, shared, size);
  return shared;
}
