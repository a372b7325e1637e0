#include "runtime/starpu/launcher.h"

#include "support/arena.h"

#include <stdlib.h>
#include <string.h>

/* The first that is set decides. An mpirun within a Slurm job inherits Slurm's count, so that comes late. Some
 * launchers give only the rank's number. */
static const struct {
  const char *name;
  bool is_rank;
} variables[] = {{"OMPI_COMM_WORLD_SIZE", false},
                 {"PMI_SIZE", false},
                 {"MV2_COMM_WORLD_SIZE", false},
                 {"PALS_RANKID", true},
                 {"PMI_ID", true},
                 {"SLURM_STEP_NUM_TASKS", false},
                 {"PMIX_RANK", true},
                 {"PMI_RANK", true}};

static const char *value_of(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

static struct launcher read_variables(void) {
  for (int i = 0; i < COUNT_OF(variables); i++) {
    const char *value = value_of(variables[i].name);
    if (!value) continue;
    long ranks = (long)(int)strtol(value, NULL, 10) + variables[i].is_rank;
    return (struct launcher){ranks > 1 || variables[i].is_rank, ranks, variables[i].name};
  }
  return (struct launcher){false, 1, NULL};
}

struct launcher find_launcher(struct error *error) {
  const char *asked = value_of("STPIPE_MPI"), *on_this_machine = value_of("PALS_LOCAL_SIZE");
  if (asked && !strcmp(asked, "0")) return (struct launcher){false, 1, NULL};
  if (asked && strcmp(asked, "1") != 0) fail(error, FAULT_INPUT, "STPIPE_MPI is 0 or 1, not '%s'", asked);
  struct launcher launcher = read_variables();
  long neighbours = on_this_machine ? strtol(on_this_machine, NULL, 10) : 0;
  if (launcher.wants_mpi && neighbours > launcher.ranks)
    launcher = (struct launcher){true, neighbours, "PALS_LOCAL_SIZE"};
  launcher.wants_mpi |= asked != NULL;
  return launcher;
}
