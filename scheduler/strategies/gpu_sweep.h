/* The GPU's sweep: one pass, a few cells to a thread, and all reuse left to the hardware's caches. */
#ifndef SCHEDULER_STRATEGIES_GPU_SWEEP_H
#define SCHEDULER_STRATEGIES_GPU_SWEEP_H

/* Its own knob: the rows of tiles that go through all of z before the next ones start; 0 for all rows. */
enum { BAND };

#endif
