/* Every weight of a GPU's cost model. They were fitted to timings on an H100, for the order of the best plans rather
 * than for their times. A surcharge s multiplies a time by 1 + s. */
#ifndef SCHEDULER_MACHINES_GPU_WEIGHTS_H
#define SCHEDULER_MACHINES_GPU_WEIGHTS_H

// clang-format off
#define GPU_WEIGHTS(W) \
  /* Every strategy */ \
  W(cache_margin, 2)                    /* arrays count as cached if so many times their bytes fit */ \
  W(halo_sharpness, 2)                  /* of the overlap of a halo's journey with the work */ \
  W(halo_copies, 4)                     /* reads and writes of a halo, to pack and unpack it */ \
  /* A multiprocessor */ \
  W(issue_rate, 128)                    /* instructions, in lanes a cycle */ \
  W(word_rate, 32)                      /* words loaded or exchanged in a cycle */ \
  W(memory_latency, 450)                /* cycles */ \
  W(cache_latency, 200) \
  W(barrier_latency, 53) \
  W(operation_latency, 5)               /* cycles that a lone point waits for each operation, */ \
  W(load_latency, 20)                   /* and for each load */ \
  W(reduction_registers, 10) \
  W(grid_barrier_seconds, 2.75e-6) \
  /* Tiles of patches: registers */ \
  W(tile_registers, 28) \
  W(live_divisor, 4)                    /* of a pass's intermediate results, one in so many takes a register, */ \
  W(hidden_live, 12)                    /* or all but so many */ \
  W(guard_registers, 12)                /* for a wall's tests */ \
  W(reads_per_guard, 7)                 /* reads for each further register that the tests take */ \
  W(few_taps, 16)                       /* taps beyond so many */ \
  W(crowded_reads_per_guard, 3)         /* take yet another for so many reads */ \
  W(column_registers, 2)                /* for each vector of a patch */ \
  W(tolerated_registers, 1.5)           /* times the budget, before a tile is refused */ \
  /* Tiles of patches: a turn's work */ \
  W(staging_exchanges, 1.5)             /* for a staged cell, in reads of shared memory */ \
  W(shuffle, 0.2)                       /* the same for a shuffle, */ \
  W(emulated_shuffle, 8)                /* and for one through local memory */ \
  W(renamed_moves, 0.5)                 /* share of a queue's moves left where the unrolled loop is longer */ \
  W(exchange_issue, 0.8)                /* instructions for an exchange, */ \
  W(address_issue, 2)                   /* and times that, if its address must be worked out */ \
  W(move_issue, 5.8) \
  W(transfer_issue, 2) \
  W(turn_issue, 18) \
  W(halo_traffic, 0.06)                 /* share of a halo that neighbouring tiles do not leave in the cache */ \
  W(work_latency, 0.9)                  /* cycles of a lone warp for each word of arithmetic */ \
  W(exchange_latency, 2)                /* in such words */ \
  W(small_patch_latency, 1.5)           /* a surcharge, over the patch's cells */ \
  W(turn_latency, 30)                   /* cycles */ \
  W(pass_latency, 40)                   /* cycles for each pass of a tile that stands still */ \
  /* Tiles of patches: weights of the resources, and how they overlap */ \
  W(tile_memory, 0.8) \
  W(tile_arithmetic, 0.39) \
  W(tile_exchange, 0.76) \
  W(tile_sharpness, 1.83) \
  W(lone_tile_sharpness, 2.8)           /* for one that stands still and has its multiprocessor to itself */ \
  W(roof, 1.06)                         /* no time is less than so many times the hardware's limit, */ \
  W(above_roof, 0.05)                   /* plus this share of the estimate */ \
  /* Tiles of patches: surcharges */ \
  W(strided, 0.56)                      /* a patch wider than a load */ \
  W(reduction, 1.5) \
  W(guards, 0.6)                        /* a wall's tests */ \
  W(spilling, 4.2)                      /* for each budget of registers beyond the first */ \
  W(shuffling, 0.08) \
  W(register_prefetch, 0.27)            /* over the rows that loads run ahead */ \
  W(standing, 0.6)                      /* a tile that does not march cannot load while it computes */ \
  W(alone, 0.15)                        /* with one pass there is little to gain, and a sweep is the surer guess */ \
  W(wide, 0.27)                         /* long queues of planes leave room for few threads */ \
  W(direct, 0.35)                       /* inputs are not loaded ahead */ \
  W(few_warps, 0.33)                    /* over the warps on a multiprocessor */ \
  /* Teams */ \
  W(team_barrier_seconds, 0.3e-6)       /* in a cooperative launch, */ \
  W(member_barrier_seconds, 2e-9)       /* and more for each workgroup, */ \
  W(thread_barrier_seconds, 7e-4)       /* and more over a workgroup's threads */ \
  W(cluster_barrier_seconds, 0.3e-6) \
  W(array_barrier_seconds, 1e-6)        /* of a cluster, if it waits for stores to arrays */ \
  W(barrier_hiding, 0.5)                /* the power of the workgroups on a multiprocessor that divides these */ \
  W(adjacent_registers, 44)             /* to reach workgroups that lie side by side, */ \
  W(cyclic_registers, 24)               /* or that share a line block-cyclically; */ \
  W(posting_registers, 12)              /* and more without a cluster */ \
  W(adjacent_wait, 0.3)                 /* a surcharge for the warps that wait for another workgroup's cells; */ \
  W(cyclic_wait, 55)                    /* the same, over the stride */ \
  W(remote_read, 6)                     /* of another workgroup's cell, in reads of shared memory */ \
  /* Tiles whose cells come from tables */ \
  W(scattered_read, 2)                  /* in plain reads of shared memory, since banks may conflict */ \
  W(table_word_registers, 0.5) \
  W(scattered_wait, 1.2)                /* a factor for waiting on scattered loads, */ \
  W(scattered_threads, 180)             /* and more, over the threads on a multiprocessor */ \
  /* One pass, with reuse left to the caches */ \
  W(sweep_registers, 20) \
  W(sweep_reads, 16)                    /* the most reads that are under way, */ \
  W(sweep_cell_reads, 6)                /* and more for each cell */ \
  W(read_registers, 0.5)                /* values that each of them holds */ \
  W(unaligned_load, 1.5)                /* in aligned loads */ \
  W(sideways_footprint, 2)              /* a halo along x, beside one along another axis */ \
  W(spill_loads, 10)                    /* for each register beyond the budget */ \
  W(sweep_cache, 0.6)                   /* weight of the last cache */ \
  W(load_issue, 2)                      /* instructions */ \
  W(sweep_thread_issue, 40) \
  W(sweep_thread_latency, 900)          /* cycles */ \
  W(sweep_sharpness, 3) \
  W(safe_cache, 0.25)                   /* share of the last cache that planes can count on */ \
  /* Many passes, through arrays in the last cache */ \
  W(phased_registers, 32) \
  W(phased_reads, 16)                   /* the most reads that are under way */ \
  W(crossing_misses, 0.5)               /* share of reads that miss, of a value from an earlier phase */ \
  W(resident_cache, 0.4)                /* share of the last cache that tiles fill before values are evicted */ \
  W(phased_line_latency, 600)           /* cycles for a point in one dimension, */ \
  W(phased_latency, 1300)               /* and in more */ \
  W(phased_loads, 0.15)                 /* share of loads that reach the last cache */ \
  W(phased_arithmetic, 2) \
  W(phased_sharpness, 2) \
  /* Long weight tables in registers */ \
  W(sliding_registers, 32) \
  W(sliding_cell_values, 2)             /* that a thread holds for each cell */ \
  W(sliding_exchanges, 6)               /* for each point, besides those of its terms */ \
  W(sliding_halo, 2)                    /* exchanges for each term, over a workgroup's points */ \
  W(sliding_threads, 48)                /* a surcharge, over the threads on a multiprocessor */ \
  W(sliding_sharpness, 3) \
  /* One pass, with neighbours from tables */ \
  W(scattered_load, 2)                  /* on a mesh or along a Z curve, in plain loads */ \
  W(shifted_load, 1.5)                  /* the same in other orders */ \
  W(distinct_rows, 0.8)                 /* share of a mesh's table that compression leaves */ \
  W(table_cache_margin, 4)              /* a table counts as cached if so many times its bytes fit */ \
  W(slice_halo_traffic, 0.5)            /* share of the levels around a slice that are no longer cached */ \
  W(lookup_registers, 16) \
  W(lookup_reads, 40)                   /* the most reads that are under way */ \
  W(lookup_value_registers, 0.5)        /* values held for each of those and each intermediate result */ \
  W(column_latency, 700)                /* cycles, once for a thread's levels */ \
  W(lookup_array_traffic, 2)            /* through the last cache, in an array's bytes */ \
  W(lookup_cache, 0.5)                  /* weight of the last cache */ \
  W(lookup_tail, 0.3)                   /* a surcharge for the last workgroups, which leave the chip half idle */ \
  W(lookup_sharpness, 3)
// clang-format on

#endif
