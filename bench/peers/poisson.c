/* PETSc's geometric multigrid on bench/workloads/poisson3d.cfg, for comparison on one core.
 *
 *   mpicc -O2 bench/peers/poisson.c $(pkg-config --cflags --libs PETSc) -o poisson && ./poisson -n 128
 *
 * Other options are PETSc's own. It prints the best of three solves from nothing, without their setup. */
#include <petscdmda.h>
#include <petscksp.h>
#include <time.h>

static PetscErrorCode fill_matrix(KSP solver, Mat unused, Mat matrix, void *context) {
  (void)unused, (void)context;
  DM grid;
  DMDALocalInfo part;
  MatNullSpace constants;
  PetscCall(KSPGetDM(solver, &grid));
  PetscCall(DMDAGetLocalInfo(grid, &part));
  PetscScalar h = 1.0 / part.mx, weights[] = {6 * h, -h, -h, -h, -h, -h, -h};
  for (PetscInt k = part.zs; k < part.zs + part.zm; k++)
    for (PetscInt j = part.ys; j < part.ys + part.ym; j++)
      for (PetscInt i = part.xs; i < part.xs + part.xm; i++) {
        MatStencil points[] = {{k, j, i, 0},     {k, j, i - 1, 0}, {k, j, i + 1, 0}, {k, j - 1, i, 0},
                               {k, j + 1, i, 0}, {k - 1, j, i, 0}, {k + 1, j, i, 0}};
        PetscCall(MatSetValuesStencil(matrix, 1, points, 7, points, weights, INSERT_VALUES));
      }
  PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
  PetscCall(MatSetNullSpace(matrix, constants));
  return MatNullSpaceDestroy(&constants);
}

static PetscErrorCode make_solver(DM grid, PetscInt points, KSP *solver) {
  PC multigrid;
  PetscInt levels = 1;
  for (PetscInt n = points; n > 4 && n % 2 == 0; n /= 2) levels++;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, solver));
  PetscCall(KSPSetDM(*solver, grid));
  PetscCall(KSPSetComputeOperators(*solver, fill_matrix, NULL));
  PetscCall(KSPSetType(*solver, KSPCG));
  PetscCall(KSPSetNormType(*solver, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetTolerances(*solver, 1e-8, 0, PETSC_DEFAULT, 100));
  PetscCall(KSPGetPC(*solver, &multigrid));
  PetscCall(PCSetType(multigrid, PCMG));
  PetscCall(PCMGSetLevels(multigrid, levels, NULL));
  PetscCall(PetscOptionsSetValue(NULL, "-mg_coarse_pc_type", "svd"));
  PetscCall(KSPSetFromOptions(*solver));
  PetscCall(KSPSetErrorIfNotConverged(*solver, PETSC_TRUE));
  return KSPSetUp(*solver);
}

static PetscErrorCode time_solve(KSP solver, Vec charge, Vec potential, PetscLogDouble *best) {
  PetscScalar mean;
  PetscCall(VecSetRandom(charge, NULL));
  PetscCall(VecMean(charge, &mean));
  PetscCall(VecShift(charge, -mean));
  clock_t start = clock();
  PetscCall(KSPSolve(solver, charge, potential));
  double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
  *best = PetscMin(*best, seconds);
  return 0;
}

int main(int count, char **words) {
  DM grid;
  KSP solver;
  Vec charge, potential;
  PetscInt n = 128, iterations;
  PetscLogDouble best = PETSC_MAX_REAL;
  PetscCall(PetscInitialize(&count, &words, NULL, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
  PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC,
                         DMDA_STENCIL_STAR, n, n, n, PETSC_DECIDE, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL, NULL,
                         &grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateGlobalVector(grid, &charge));
  PetscCall(VecDuplicate(charge, &potential));
  PetscCall(make_solver(grid, n, &solver));
  for (int i = 0; i < 3; i++) PetscCall(time_solve(solver, charge, potential, &best));
  PetscCall(KSPGetIterationNumber(solver, &iterations));
  PetscCall(
      PetscPrintf(PETSC_COMM_WORLD, "{\"processor_seconds\": %.4g, \"iterations\": %d}\n", best, (int)iterations));
  return PetscFinalize();
}
