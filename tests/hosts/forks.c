/* A host that forks. Its children either work, or are told why they cannot. */
#include "expect.h"

#include <sys/wait.h>
#include <unistd.h>

static const char HEAT[] =
    "grid = { points = 50; periodic = true; }; monitors = { size = \"rms(u)\"; };"
    "fields = { u = { initial = \"random()\"; rate = \"laplace(u)\"; }; }; time = { dt = 0.1; };";

#define FORKED(solver, call) EXPECT((call) == STPIPE_MACHINE_FAILED && strstr(stpipe_message(solver), "forked"))

static void in_child(void (*work)(stpipe_solver *), stpipe_solver *solver) {
  int status = -1;
  pid_t child = fork();
  if (!child) {
    alarm(60);
    work(solver);
    exit(failures > 0);
  }
  EXPECT(waitpid(child, &status, 0) == child && !status);
}

static void works(stpipe_solver *solver) {
  DONE(solver, stpipe_start(solver) || stpipe_step(solver, 3));
  stpipe_destroy(solver);
}

static void cannot_start(stpipe_solver *solver) {
  FORKED(solver, stpipe_start(solver));
  stpipe_destroy(solver);
}

static void cannot_go_on(stpipe_solver *solver) {
  double u[50];
  FORKED(solver, stpipe_step(solver, 1));
  FORKED(solver, stpipe_read_monitor(solver, "size", u));
  FORKED(solver, stpipe_read_field(solver, "u", &(stpipe_array){.data = u, .shape = {50}}));
  FORKED(solver, stpipe_set_parameter(solver, "k", 1));
  FORKED(solver, stpipe_wait(solver));
  EXPECT(stpipe_steps(solver) == 2);
  stpipe_destroy(solver);
  cannot_start(loaded("cpu", HEAT));
  cannot_start(loaded("auto", HEAT));
  works(loaded("reference", HEAT));
}

/* The argument is the parent's output, which its children must leave whole. */
int main(int count, char **words) {
  stpipe_solver *solver = stpipe_create(), *unstarted = loaded("cpu", HEAT), *on_gpu = loaded("opencl", HEAT);
  in_child(works, unstarted);
  DONE(solver, stpipe_set_option(solver, "backend", "cpu") || stpipe_override(solver, words[count - 1]) ||
                   stpipe_load_string(solver, HEAT) || stpipe_start(solver) || stpipe_step(solver, 2));
  in_child(cannot_go_on, solver);
  in_child(cannot_start, unstarted);
  DONE(solver, stpipe_step(solver, 2));
  stpipe_destroy(solver);
  in_child(works, unstarted);
  in_child(cannot_start, on_gpu);
  stpipe_destroy(unstarted);
  stpipe_destroy(on_gpu);
  return failures > 0;
}
