/* Initial arrays, tasks, receivers and resets, with the grid cut into parts and perhaps among ranks. */
#include "expect.h"

#include <mpi.h>

enum { N = 48 };

static const char PIPELINE[] = "grid = { points = 48; periodic = true; }; time = {};"
                               "tasks = { far = \"u[3] - u[-2]\"; };"
                               "fields = { u = { next = \"u[1]\"; }; };"
                               "output = { points = (0.5, 40.5); every_steps = 1; };";

static double square(int64_t i) { return pow((double)((i + N) % N), 2); }

static void check_task(stpipe_solver *solver, int steps) {
  double values[N];
  stpipe_array share = {.data = values};
  EXPECT(!stpipe_describe_field(solver, "far", &share) && !stpipe_read_field(solver, "far", &share));
  for (int64_t n = 0, i = share.first[0] + steps; n < share.shape[0]; n++, i++)
    EXPECT(values[n] == square(i + 3) - square(i - 2));
}

static void check_receivers(stpipe_solver *solver, int rank, int steps) {
  stpipe_receivers receivers = {0};
  double times[N] = {0}, values[N][2] = {{0}};
  EXPECT(stpipe_receivers_count(solver) == 1 && !stpipe_describe_receivers(solver, 0, &receivers));
  EXPECT(receivers.frames == (rank ? 0 : steps + 1) && !stpipe_read_receivers(solver, 0, 0, NULL, times, *values));
  for (int frame = 0; frame < receivers.frames; frame++)
    EXPECT(times[frame] == frame && values[frame][1] == square(40 + frame));
}

int main(void) {
  int provided = 0, rank = 0;
  double squares[N];
  stpipe_variable task;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  stpipe_solver *solver = stpipe_create();
  for (int i = 0; i < N; i++) squares[i] = square(i);
  DONE(solver, stpipe_use_communicator(solver, MPI_Comm_c2f(MPI_COMM_WORLD)) || stpipe_load_string(solver, PIPELINE));
  EXPECT(!stpipe_set_option(solver, "backend", "emulator") && !stpipe_set_option(solver, "blocks", "2"));
  EXPECT(stpipe_variable_count(solver) == 1 && !stpipe_set_option(solver, "read-tasks", "yes"));
  EXPECT(!stpipe_describe_variable(solver, 1, &task) && task.is_task && !strcmp(task.name, "far"));
  DONE(solver, stpipe_set_initial(solver, "u", &(stpipe_array){.data = squares, .shape = {N}}) || stpipe_start(solver));
  for (int steps = 9; steps > 0; steps -= 6) {
    EXPECT(!stpipe_set_end(solver, steps) && !stpipe_advance_to(solver, INFINITY) && stpipe_finished(solver));
    check_task(solver, steps);
    check_receivers(solver, rank, steps);
    EXPECT(!stpipe_reset(solver));
  }
  REFUSED(solver, stpipe_view_field(solver, "u", &(stpipe_array){0}), "parts");
  stpipe_destroy(solver);
  MPI_Finalize();
  return failures;
}
