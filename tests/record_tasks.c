/* For LD_PRELOAD: prints each task's codelet, and the handles that it reads and writes. */
#include <dlfcn.h>
#include <starpu.h>
#include <stdio.h>

int starpu_task_submit(struct starpu_task *task) {
  int (*submit)(struct starpu_task *) = dlsym(RTLD_NEXT, "starpu_task_submit");
  if (!task->cl) return submit(task);
  fprintf(stderr, "task|%s|", task->cl->name);
  for (int i = 0; i < task->nbuffers; i++)
    fprintf(stderr, " %c%p", STARPU_TASK_GET_MODE(task, i) & STARPU_W ? 'w' : 'r',
            (void *)STARPU_TASK_GET_HANDLE(task, i));
  fprintf(stderr, "\n");
  return submit(task);
}
