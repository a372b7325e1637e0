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
  W(operation_latency, 5)               /* cycles that a lone point waits for each operation, */ \
  W(load_latency, 20)                   /* and for each load */ \
  W(single_division, 2.51)              /* what divisions and functions take, over their nominal cost */ \
  W(double_division, 2.36) \
  W(single_function, 0.0974) \
  W(double_function, 0.713) \
  W(widened, 1.14)                      /* more for an operation in double precision on a grid in single; */ \
  W(marching_widened, 0.0889)           /* a tile that marches does most of those only once */ \
  W(reduction_registers, 3.69) \
  W(register_doubt, 0.041)              /* the share by which a guess of registers may be wrong */ \
  W(tolerated_registers, 1.5)           /* times the budget, before the search drops a tile */ \
  W(spill_aversion, 0.0005)             /* a surcharge in the search alone, for each byte of a large spill */ \
  W(grid_barrier_seconds, 1.18e-06) \
  W(arrival_seconds, 4.54e-09)          /* and more for each workgroup */ \
  /* Tiles of patches: the numbers that a thread holds, for each of these */ \
  W(youngest_values, 1.18)              /* a cell at the head of a queue, */ \
  W(queued_values, 1.38)                /* or further along it */ \
  W(own_queues, 0.94)                   /* the power of the share of a patch that is read from its queue */ \
  W(prefetched_values, 0.92)            /* a cell that is loaded ahead */ \
  W(passing_values, 0.685)              /* a cell that one pass hands to the next */ \
  W(live_values, 0.312)                 /* an intermediate result */ \
  W(tap_values, 0.0392) \
  W(uniform_values, 0.549) \
  /* Tiles of patches: other registers */ \
  W(tile_registers, 1.25) \
  W(column_registers, 1.53)             /* for each vector of a patch */ \
  W(array_registers, 1.24) \
  W(direct_registers, 0.0593)           /* for each tap of a tile that reads its inputs in place */ \
  W(resident_registers, 6.44) \
  W(unrolled_registers, 1.22)           /* for each turn of the unrolled loop */ \
  W(division_registers, 0.635)          /* for the logarithm of the divisions' cost */ \
  W(guard_registers, 13.3)              /* for a wall's tests, */ \
  W(guarded_read_registers, 0.0471)     /* and more for each read */ \
  W(tile_appetite, 1.39)                /* what a free compiler takes, over what it needs */ \
  /* Tiles of patches: a turn's instructions */ \
  W(operation_issue, 0.399) \
  W(exchange_issue, 1.45) \
  W(address_issue, 0.955)               /* times that, if the address must be worked out */ \
  W(shuffle_issue, 0.672)               /* for each word */ \
  W(move_issue, 2.05) \
  W(renamed_moves, 0.291)               /* share of a queue's moves left where the unrolled loop is longer */ \
  W(transfer_issue, 10.6) \
  W(direct_issue, 4.54) \
  W(spill_issue, 1.36) \
  W(pass_issue, 1)                      /* for each pass, */ \
  W(ring_issue, 4)                      /* or where addresses must be worked out */ \
  W(turn_issue, 14.8) \
  /* Tiles of patches: a turn's traffic within a multiprocessor, in reads of shared memory */ \
  W(staging_exchanges, 0.153) \
  W(shuffle, 1.29) \
  W(emulated_shuffle, 8)                /* one through local memory */ \
  W(transfer_exchanges, 0.566) \
  W(direct_exchanges, 7.66) \
  W(spill_exchanges, 0.117) \
  /* Tiles of patches: traffic beyond it */ \
  W(halo_traffic, 0.0316)               /* share of a halo that neighbouring tiles do not leave in the cache, */ \
  W(crowded_halo_traffic, 1.51)         /* and more where the cache is crowded: */ \
  W(crowded_cache, 1.23)                /* half of that, if one turn of all tiles fills this share of it */ \
  W(streamed_ahead, 1.47)               /* how much the rows that are loaded ahead count toward that */ \
  W(split_sector, 71)                   /* bytes for a sector that two tiles write, */ \
  W(ragged_growth, 0.507)               /* times this power of the outputs */ \
  W(split_sharpness, 1.33)              /* the power of the share of such borders */ \
  W(split_line, 63.6)                   /* bytes for a line that two tiles write */ \
  W(strided_copies, 2.5)                /* more reads of the last cache, to stage a patch wider than a load */ \
  W(spill_traffic, 0.235)               /* words through the last cache, for each that is spilled */ \
  /* Tiles of patches: cycles of a lone warp */ \
  W(row_latency, 451) \
  W(cached_row_latency, 56.8) \
  W(register_wait, 2.48)                /* times these, where rows are loaded ahead into registers, */ \
  W(direct_waits, 2.78)                 /* or not at all */ \
  W(work_latency, 0.999)                /* for each operation, */ \
  W(double_latency, 0.907)              /* and times that in double precision */ \
  W(exchange_latency, 1.17) \
  W(small_patch_latency, 1.3)           /* a surcharge on these, over the patch's cells */ \
  W(spill_latency, 0.59) \
  W(barrier_latency, 27.7) \
  W(warp_barrier_latency, 15.4)         /* more for each warp */ \
  W(turn_latency, 14.3) \
  W(pass_latency, 10.3)                 /* for each pass of a tile that stands still */ \
  /* Tiles of patches: weights of the resources, and how they overlap */ \
  W(tile_memory, 0.742) \
  W(tile_cache, 0.677) \
  W(tile_arithmetic, 0.816) \
  W(tile_exchange, 0.735) \
  W(tile_sharpness, 4.91) \
  W(lone_tile_sharpness, 2.82)          /* for one that stands still and has its multiprocessor to itself */ \
  W(idle_units, 0.324)                  /* the power of the last wave's emptiness that slows memory */ \
  W(above_roof, 0.0575)                 /* no time is less than the hardware's limit plus this share of the estimate */ \
  /* Tiles of patches: surcharges */ \
  W(strided, 0.153)                     /* a patch wider than a load */ \
  W(reduction, 0.141) \
  W(guards, 1.03)                       /* for each share by which a wall's tests lengthen the code: on its tiles, */ \
  W(straggling_guards, 0.307)           /* and on all, since they wait for those */ \
  W(spilling, 0.762)                    /* for each thread's worth of registers that is spilled */ \
  W(long_loop, 0.505)                   /* a loop that outgrows the instruction cache; */ \
  W(loop_instructions, 490)             /* half of that at this length, */ \
  W(walled_loop, 2.23)                  /* which walls multiply */ \
  W(small_first_cache, 0.00429)         /* for each array or spilled word, if shared memory takes all its room */ \
  W(shuffling, 0.00722) \
  W(register_prefetch, 0.132)           /* over the rows that loads run ahead */ \
  W(standing, 0.196)                    /* a tile that does not march cannot load while it computes */ \
  W(few_warps, 0.45)                    /* over the warps on a multiprocessor */ \
  W(lone_group, 0.0078)                 /* over its workgroups, which fill each other's barriers */ \
  /* Teams */ \
  W(team_barrier_seconds, 7.22e-07)     /* in a cooperative launch, */ \
  W(member_barrier_seconds, 5.14e-09)   /* and more for each workgroup, */ \
  W(thread_barrier_seconds, 0.000555)   /* and more over a workgroup's threads */ \
  W(cluster_barrier_seconds, 4.11e-07) \
  W(array_barrier_seconds, 9.68e-07)    /* of a cluster, if it waits for stores to arrays */ \
  W(barrier_hiding, 0.477)              /* the power of the workgroups on a multiprocessor that divides these */ \
  W(adjacent_registers, 76.5)           /* to reach workgroups that lie side by side, */ \
  W(cyclic_registers, 9.63)             /* or that share a line block-cyclically; */ \
  W(posting_registers, 30.6)            /* and more without a cluster */ \
  W(adjacent_wait, 0.0873)              /* a surcharge for the warps that wait for another workgroup's cells; */ \
  W(cyclic_wait, 24.1)                  /* the same, over the stride */ \
  W(remote_read, 26.3)                  /* of another workgroup's cell, in reads of shared memory */ \
  /* Tiles whose cells come from tables */ \
  W(scattered_read, 1.61)               /* in plain reads of shared memory, since banks may conflict */ \
  W(table_word_registers, 5.61) \
  W(scattered_wait, 1.04)               /* a factor for waiting on scattered loads, */ \
  W(scattered_threads, 67.4)            /* and more, over the threads on a multiprocessor */ \
  /* Sweeps: registers, and numbers held. Those for cells count once for each doubling of a thread's cells. */ \
  W(sweep_registers, 10.2) \
  W(sweep_cell_registers, 0.732) \
  W(sweep_array_registers, 0.348) \
  W(sweep_cell_array_registers, 0.554) \
  W(sweep_guard_registers, 7.97)        /* for the logarithm of how much a wall's tests lengthen the code */ \
  W(sweep_division_registers, 0.872)    /* and for that of the divisions' cost */ \
  W(sweep_live_values, 0.316) \
  W(sweep_uniform_values, 0.0328) \
  W(sweep_read_values, 0.346) \
  W(sweep_cell_read_values, 0.349) \
  W(sweep_appetite, 1.34)               /* what a free compiler takes, over what it needs, */ \
  W(sweep_read_appetite, 0.488)         /* and more for each word that is read */ \
  /* Sweeps: traffic */ \
  W(unaligned_load, 1.73)               /* in aligned loads */ \
  W(looped_load, 2.07)                  /* the same for a term of a long weight table */ \
  W(sideways_footprint, 1.6)            /* a halo along x, beside one along another axis */ \
  W(safe_cache, 0.25)                   /* share of the last cache that planes can count on, */ \
  W(evicting_cache, 0.951)              /* and at which half of them are gone */ \
  W(spill_loads, 3.67)                  /* for each spilled word */ \
  W(sweep_spill_traffic, 0.486)         /* share of those that reach the last cache */ \
  W(spill_sharing, 0.923)               /* the power of a thread's cells that divides both */ \
  /* Sweeps: instructions, and cycles of a lone thread */ \
  W(sweep_operation_issue, 0.51) \
  W(load_issue, 2.94) \
  W(sweep_thread_issue, 45.4) \
  W(uniform_issue, 1)                   /* more for each number that the kernel is passed */ \
  W(sweep_thread_latency, 1180) \
  W(sweep_cached_latency, 787) \
  W(cell_overlap, 0.684)                /* the power of a thread's cells that divides those two */ \
  W(batch_latency, 283) \
  W(sweep_operation_latency, 2.2) \
  W(division_latency, 1.54)             /* more for each unit of the divisions' cost, since they branch */ \
  W(sweep_array_latency, 21.4) \
  W(looped_latency, 9.72)               /* for each term of a long weight table */ \
  W(sweep_spill_latency, 53.8) \
  /* Sweeps: weights of the resources, how they overlap, and surcharges */ \
  W(sweep_memory, 1.03) \
  W(sweep_cache, 0.177) \
  W(sweep_arithmetic, 0.934) \
  W(sweep_loads, 0.898) \
  W(sweep_sharpness, 3.19) \
  W(sweep_wraps, 0.825)                 /* on workgroups at the grid's ends, */ \
  W(sweep_guards, 0.958)                /* and more for each share by which a wall's tests lengthen the code */ \
  W(sweep_reduction, 0.5) \
  W(sweep_lone_group, 0.0409)           /* over the workgroups on a multiprocessor */ \
  W(narrow_sweep, 2.02)                 /* over a workgroup's width */ \
  /* Many passes, through arrays in the last cache */ \
  W(phased_registers, 30.3) \
  W(phased_live_values, 0.865)          /* numbers held for each intermediate result, */ \
  W(phased_read_values, 0.313)          /* and for each read */ \
  W(phased_appetite, 1.9)               /* what a free compiler takes, over what it needs */ \
  W(crossing_misses, 0.5)               /* share of reads that miss, of a value from an earlier phase */ \
  W(resident_cache, 0.402)              /* share of the last cache that tiles fill before values are evicted */ \
  W(phased_line_latency, 3590)          /* cycles for a point in one dimension, */ \
  W(phased_latency, 4170)               /* and in more */ \
  W(phased_work, 0.788)                 /* weight of the wait for its operations and loads */ \
  W(phased_spill_latency, 18.8) \
  W(phased_loads, 0.811)                /* share of loads that reach the last cache */ \
  W(phased_memory, 1.18) \
  W(phased_arithmetic, 8.76) \
  W(phased_sharpness, 7.15) \
  /* Long weight tables in registers */ \
  W(sliding_registers, 17.7) \
  W(sliding_cell_values, 2.72)          /* that a thread holds for each cell */ \
  W(sliding_reads, 0.998)               /* weight of the reads of terms and their factors */ \
  W(sliding_exchanges, 2.99)            /* for each point, besides those of its terms */ \
  W(sliding_halo, 2.2)                  /* exchanges for each term, over a workgroup's points */ \
  W(sliding_arithmetic, 1.14) \
  W(sliding_threads, 16.9)              /* a surcharge, over the threads on a multiprocessor */ \
  W(sliding_groups, 0.385)              /* and over its workgroups */ \
  W(sliding_sharpness, 2.19) \
  /* One pass, with neighbours from tables */ \
  W(scattered_load, 2.07)               /* on a mesh or along a Z curve, in plain loads */ \
  W(shifted_load, 1.5)                  /* the same in other orders */ \
  W(distinct_rows, 0.8)                 /* share of a mesh's table that compression leaves */ \
  W(table_cache_margin, 4)              /* a table counts as cached if so many times its bytes fit */ \
  W(slice_halo_traffic, 3.96)           /* share of the levels around a slice that are no longer cached */ \
  W(lookup_registers, 2.27) \
  W(lookup_reads, 40)                   /* the most reads that are under way */ \
  W(lookup_value_registers, 0.765)      /* values held for each of those and each intermediate result */ \
  W(column_latency, 952)                /* cycles, once for a thread's levels */ \
  W(lookup_array_traffic, 2.36)         /* through the last cache, in an array's bytes */ \
  W(lookup_cache, 0.716)                /* weight of the last cache */ \
  W(lookup_tail, 0.253)                 /* a surcharge for the last workgroups, which leave the chip half idle */ \
  W(lookup_sharpness, 3)
// clang-format on

#endif
