/* A host with its own MPI and StarPU, and two solvers side by side. Its handlers and locale must stay as they were. */
#include "expect.h"

#include <locale.h>
#include <mpi.h>
#include <signal.h>
#include <starpu_mpi.h>

static const char HEAT[] =
    "grid = { points = [12, 10]; periodic = true; }; monitors = { size = \"rms(u)\"; };"
    "parameters = { k = 0.5; };"
    "fields = { u = { initial = \"random()\"; rate = \"k*laplace(u)\"; }; }; time = { dt = 0.1; };";

static void start_starpu(void) {
  struct starpu_conf conf;
  starpu_conf_init(&conf);
  conf.ncpus = 1;
  conf.ncuda = conf.nopencl = conf.catch_signals = 0;
  EXPECT(!starpu_init(&conf));
}

static void compare_own_share(stpipe_solver *spread, stpipe_solver *alone) {
  double whole[120], own[120], sizes[2] = {0, 1};
  stpipe_array share = {.data = own};
  DONE(spread, stpipe_describe_field(spread, "u", &share) || stpipe_read_field(spread, "u", &share) ||
                   stpipe_read_monitor(spread, "size", &sizes[0]));
  DONE(alone, stpipe_read_field(alone, "u", &(stpipe_array){.data = whole, .shape = {12, 10}}) ||
                  stpipe_read_monitor(alone, "size", &sizes[1]));
  EXPECT(share.shape[1] == 5 && are_equal(own, whole + 12 * share.first[1], 60) && sizes[0] == sizes[1]);
}

/* Only one rank sets its threads, which is allowed; or its step too, which is not. */
static void differ_between_ranks(const char *transfers, int in_problem) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  stpipe_solver *solver = stpipe_create();
  DONE(solver, stpipe_use_communicator(solver, MPI_Comm_c2f(MPI_COMM_WORLD)) ||
                   stpipe_set_option(solver, "starpu-mpi", transfers) || stpipe_set_option(solver, "backend", "cpu"));
  if (rank) DONE(solver, stpipe_set_option(solver, "threads", "1"));
  if (rank && in_problem) DONE(solver, stpipe_override(solver, "time.dt=0.05"));
  DONE(solver, stpipe_load_string(solver, HEAT));
  if (in_problem) REFUSED(solver, stpipe_start(solver), "different pipelines");
  else DONE(solver, stpipe_start(solver) || stpipe_step(solver, 2));
  if (!in_problem) REFUSED(solver, stpipe_set_parameter(solver, "k", rank), "different parameters");
  stpipe_destroy(solver);
}

static void announce_more_ranks(void) {
  stpipe_solver *solver = stpipe_create();
  setenv("OMPI_COMM_WORLD_SIZE", "3", 1);
  EXPECT(stpipe_use_communicator(solver, MPI_Comm_c2f(MPI_COMM_WORLD)) &&
         strstr(stpipe_message(solver), "STPIPE_MPI=0"));
  setenv("OMPI_COMM_WORLD_SIZE", "2", 1);
  stpipe_destroy(solver);
}

/* With "host" for an argument, it has started StarPU-MPI too. */
int main(int count, char **words) {
  const char *transfers = count > 1 ? words[1] : "own";
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
  start_starpu();
  if (!strcmp(transfers, "host")) EXPECT(!starpu_mpi_init(NULL, NULL, 0));
  char locale[256];
  snprintf(locale, sizeof locale, "%s", setlocale(LC_ALL, NULL));
  signal(SIGINT, SIG_IGN);
  stpipe_solver *spread[] = {loaded("cpu", HEAT), loaded("cpu", HEAT)}, *alone = loaded("cpu", HEAT);
  REFUSED(alone, stpipe_use_communicator(alone, MPI_Comm_c2f(MPI_COMM_NULL)), "no communicator");
  DONE(alone, stpipe_start(alone) || stpipe_step(alone, 4));
  for (int i = 0; i < 2; i++)
    DONE(spread[i], stpipe_set_option(spread[i], "starpu-mpi", transfers) ||
                        stpipe_use_communicator(spread[i], MPI_Comm_c2f(MPI_COMM_WORLD)) || stpipe_start(spread[i]));
  for (int turn = 0; turn < 8; turn++) DONE(spread[turn % 2], stpipe_step(spread[turn % 2], 1));
  for (int i = 0; i < 2; i++) {
    compare_own_share(spread[i], alone);
    stpipe_destroy(spread[i]);
  }
  stpipe_destroy(alone);
  for (int in_problem = 0; in_problem < 2; in_problem++) differ_between_ranks(transfers, in_problem);
  announce_more_ranks();
  EXPECT(starpu_is_initialized() && signal(SIGINT, SIG_DFL) == SIG_IGN && !strcmp(locale, setlocale(LC_ALL, NULL)));
  if (!strcmp(transfers, "host")) starpu_mpi_shutdown();
  starpu_shutdown();
  MPI_Finalize();
  return failures > 0;
}
