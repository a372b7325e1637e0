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
  W(single_division, 2.65)              /* what divisions and functions take, over their nominal cost */ \
  W(double_division, 3.29) \
  W(single_function, 0.091) \
  W(double_function, 0.478) \
  W(widened, 11.3)                      /* more for an operation in double precision on a grid in single; */ \
  W(marching_widened, 4.14)             /* a tile that marches does most of those only once */ \
  W(reduction_registers, 3.52) \
  W(register_doubt, 0.0497)             /* the share by which a guess of registers may be wrong */ \
  W(tolerated_registers, 1.5)           /* times the budget, before the search drops a tile */ \
  W(spill_aversion, 0.0005)             /* a surcharge in the search alone, for each byte of a large spill */ \
  W(tile_aversion, 1.08)                /* likewise, a factor for all but sweeps */ \
  W(tiles_in_slabs, 1.6)                /* times as long, since they wait for each load from a slab */ \
  W(grid_barrier_seconds, 1.13e-06) \
  W(arrival_seconds, 5.02e-09)          /* and more for each workgroup */ \
  /* Tiles of patches: the numbers that a thread holds, for each of these */ \
  W(youngest_values, 1.17)              /* a cell at the head of a queue, */ \
  W(queued_values, 1.38)                /* or further along it */ \
  W(own_queues, 1.38)                   /* the power of the share of a patch that is read from its queue */ \
  W(prefetched_values, 0.873)           /* a cell that is loaded ahead */ \
  W(passing_values, 0.64)               /* a cell that one pass hands to the next */ \
  W(live_values, 0.192)                 /* an intermediate result */ \
  W(tap_values, 0.0438) \
  W(uniform_values, 0.594) \
  /* Tiles of patches: other registers */ \
  W(tile_registers, 1.78) \
  W(column_registers, 1.32)             /* for each vector of a patch */ \
  W(array_registers, 1.63) \
  W(direct_registers, 0.0682)           /* for each tap of a tile that reads its inputs in place */ \
  W(resident_registers, 8.51) \
  W(unrolled_registers, 0.997)          /* for each turn of the unrolled loop */ \
  W(division_registers, 0.508)          /* for the logarithm of the divisions' cost */ \
  W(guard_registers, 13.6)              /* for a wall's tests, */ \
  W(guarded_read_registers, 0.0584)     /* and more for each read */ \
  W(tile_appetite, 1.4)                 /* what a free compiler takes, over what it needs */ \
  /* Tiles of patches: a turn's instructions */ \
  W(operation_issue, 0.307) \
  W(exchange_issue, 1.55) \
  W(address_issue, 0.483)               /* times that, if the address must be worked out */ \
  W(shuffle_issue, 0.503)               /* for each word */ \
  W(move_issue, 2.31) \
  W(renamed_moves, 0.258)               /* share of a queue's moves left where the unrolled loop is longer */ \
  W(transfer_issue, 16.8) \
  W(direct_issue, 2.16) \
  W(spill_issue, 1.92) \
  W(pass_issue, 3.29)                   /* for each pass, */ \
  W(ring_issue, 4.54)                   /* or where addresses must be worked out */ \
  W(turn_issue, 4.84) \
  /* Tiles of patches: a turn's traffic within a multiprocessor, in reads of shared memory */ \
  W(staging_exchanges, 0.167) \
  W(shuffle, 1.29) \
  W(emulated_shuffle, 8)                /* one through local memory */ \
  W(transfer_exchanges, 0.354) \
  W(direct_exchanges, 5.81) \
  W(spill_exchanges, 0.156) \
  /* Tiles of patches: traffic beyond it */ \
  W(halo_traffic, 0.0389)               /* share of a halo that neighbouring tiles do not leave in the cache, */ \
  W(crowded_halo_traffic, 1.92)         /* and more where the cache is crowded: */ \
  W(crowded_cache, 1.18)                /* half of that, if one turn of all tiles fills this share of it */ \
  W(streamed_ahead, 1.19)               /* how much the rows that are loaded ahead count toward that */ \
  W(split_sector, 25.2)                 /* bytes for a sector that two tiles write, */ \
  W(ragged_growth, 0.857)               /* times this power of the outputs */ \
  W(split_sharpness, 1.33)              /* the power of the share of such borders */ \
  W(split_line, 48.9)                   /* bytes for a line that two tiles write */ \
  W(strided_copies, 2.46)               /* more reads of the last cache, to stage a patch wider than a load */ \
  W(spill_traffic, 0.138)               /* words through the last cache, for each that is spilled */ \
  /* Tiles of patches: cycles of a lone warp */ \
  W(row_latency, 609) \
  W(cached_row_latency, 59.8) \
  W(register_wait, 2.05)                /* times these, where rows are loaded ahead into registers, */ \
  W(direct_waits, 2.45)                 /* or not at all */ \
  W(work_latency, 1.12)                 /* for each operation, */ \
  W(double_latency, 0.766)              /* and times that in double precision */ \
  W(exchange_latency, 0.587) \
  W(small_patch_latency, 1.31)          /* a surcharge on these, over the patch's cells */ \
  W(spill_latency, 1.17) \
  W(barrier_latency, 39.3) \
  W(warp_barrier_latency, 22)           /* more for each warp */ \
  W(turn_latency, 14) \
  W(pass_latency, 13.8)                 /* for each pass of a tile that stands still */ \
  /* Tiles of patches: weights of the resources, and how they overlap */ \
  W(tile_memory, 0.813) \
  W(tile_cache, 0.799) \
  W(tile_arithmetic, 0.935) \
  W(tile_exchange, 0.791) \
  W(tile_sharpness, 4.49) \
  W(lone_tile_sharpness, 2.63)          /* for one that stands still and has its multiprocessor to itself */ \
  W(idle_units, 0.435)                  /* the power of the last wave's emptiness that slows memory */ \
  W(above_roof, 0.0267)                 /* no time is less than the hardware's limit plus this share of the estimate */ \
  /* Tiles of patches: surcharges */ \
  W(strided, 0.0767)                    /* a patch wider than a load */ \
  W(reduction, 0.0698) \
  W(guards, 1.27)                       /* for each share by which a wall's tests lengthen the code: on its tiles, */ \
  W(straggling_guards, 0.172)           /* and on all, since they wait for those */ \
  W(spilling, 0.622)                    /* for each thread's worth of registers that is spilled */ \
  W(long_loop, 0.328)                   /* a loop that outgrows the instruction cache; */ \
  W(loop_instructions, 1140)            /* half of that at this length, */ \
  W(walled_loop, 3.69)                  /* which walls multiply */ \
  W(small_first_cache, 0.00518)         /* for each array or spilled word, if shared memory takes all its room */ \
  W(shuffling, 0.00646) \
  W(register_prefetch, 0.165)           /* over the rows that loads run ahead */ \
  W(standing, 0.172)                    /* a tile that does not march cannot load while it computes */ \
  W(few_warps, 0.726)                   /* over the warps on a multiprocessor */ \
  W(lone_group, 0.00981)                /* over its workgroups, which fill each other's barriers */ \
  /* Teams */ \
  W(team_barrier_seconds, 7.44e-07)     /* in a cooperative launch, */ \
  W(member_barrier_seconds, 3.27e-09)   /* and more for each workgroup, */ \
  W(thread_barrier_seconds, 0.000602)   /* and more over a workgroup's threads */ \
  W(cluster_barrier_seconds, 3.97e-07) \
  W(array_barrier_seconds, 9.86e-07)    /* of a cluster, if it waits for stores to arrays */ \
  W(barrier_hiding, 0.205)              /* the power of the workgroups on a multiprocessor that divides these */ \
  W(adjacent_registers, 76.1)           /* to reach workgroups that lie side by side, */ \
  W(cyclic_registers, 5.4)              /* or that share a line block-cyclically; */ \
  W(posting_registers, 35.1)            /* and more without a cluster */ \
  W(adjacent_wait, 0.106)               /* a surcharge for the warps that wait for another workgroup's cells; */ \
  W(cyclic_wait, 11.3)                  /* the same, over the stride */ \
  W(remote_read, 121)                   /* of another workgroup's cell, in reads of shared memory */ \
  /* Tiles whose cells come from tables */ \
  W(scattered_read, 2)                  /* in plain reads of shared memory, since banks may conflict */ \
  W(table_word_registers, 5.35) \
  W(scattered_wait, 0.932)              /* a factor for waiting on scattered loads, */ \
  W(scattered_threads, 82.9)            /* and more, over the threads on a multiprocessor */ \
  /* Sweeps: registers, and numbers held. Those for cells count once for each doubling of a thread's cells. */ \
  W(sweep_registers, 9.78) \
  W(sweep_cell_registers, 1.55) \
  W(sweep_array_registers, 0.477) \
  W(sweep_cell_array_registers, 0.477) \
  W(sweep_guard_registers, 7.89)        /* for the logarithm of how much a wall's tests lengthen the code */ \
  W(sweep_division_registers, 0.476)    /* and for that of the divisions' cost */ \
  W(sweep_live_values, 0.356) \
  W(sweep_uniform_values, 0.0597) \
  W(sweep_read_values, 0.32) \
  W(sweep_cell_read_values, 0.296) \
  W(sweep_appetite, 1.25)               /* what a free compiler takes, over what it needs, */ \
  W(sweep_read_appetite, 0.649)         /* and more for each word that is read */ \
  /* Sweeps: traffic */ \
  W(unaligned_load, 1.13)               /* in aligned loads */ \
  W(looped_load, 1.8)                   /* the same for a term of a long weight table */ \
  W(sideways_footprint, 1.88)           /* a halo along x, beside one along another axis */ \
  W(safe_cache, 0.25)                   /* share of the last cache that planes can count on, */ \
  W(evicting_cache, 0.947)              /* and at which half of them are gone */ \
  W(spill_loads, 1.82)                  /* for each spilled word */ \
  W(sweep_spill_traffic, 0.254)         /* share of those that reach the last cache */ \
  W(sweep_spill_memory, 0.173)          /* and that reach main memory */ \
  W(spill_sharing, 1.08)                /* the power of a thread's cells that divides these */ \
  /* Sweeps: instructions, and cycles of a lone thread */ \
  W(sweep_operation_issue, 0.465) \
  W(load_issue, 3.72) \
  W(sweep_thread_issue, 34) \
  W(uniform_issue, 7.75)                /* more for each number that the kernel is passed */ \
  W(sweep_thread_latency, 853) \
  W(sweep_cached_latency, 696) \
  W(cell_overlap, 0.417)                /* the power of a thread's cells that divides those two */ \
  W(batch_latency, 574) \
  W(sweep_operation_latency, 2.1) \
  W(division_latency, 2.38)             /* more for each unit of the divisions' cost, since they branch */ \
  W(sweep_array_latency, 28.7) \
  W(looped_latency, 4.35)               /* for each term of a long weight table */ \
  W(sweep_spill_latency, 51.2) \
  /* Sweeps: weights of the resources, how they overlap, and surcharges */ \
  W(sweep_memory, 1.01) \
  W(sweep_cache, 0.241) \
  W(sweep_arithmetic, 0.878) \
  W(sweep_loads, 0.976) \
  W(sweep_sharpness, 2.99) \
  W(sweep_wraps, 0.591)                 /* on workgroups at the grid's ends, */ \
  W(sweep_guards, 1.54)                 /* and more for each share by which a wall's tests lengthen the code */ \
  W(sweep_reduction, 0.523) \
  W(sweep_lone_group, 0.0325)           /* over the workgroups on a multiprocessor */ \
  W(narrow_sweep, 1.31)                 /* over a workgroup's width */ \
  /* Many passes, through arrays in the last cache */ \
  W(phased_registers, 29.9) \
  W(phased_live_values, 0.837)          /* numbers held for each intermediate result, */ \
  W(phased_read_values, 0.314)          /* and for each read */ \
  W(phased_appetite, 1.92)              /* what a free compiler takes, over what it needs */ \
  W(crossing_misses, 0.5)               /* share of reads that miss, of a value from an earlier phase */ \
  W(resident_cache, 0.4)                /* share of the last cache that tiles fill before values are evicted */ \
  W(phased_line_latency, 619)           /* cycles for a point in one dimension, */ \
  W(phased_latency, 4940)               /* and in more */ \
  W(phased_work, 0.649)                 /* weight of the wait for its operations and loads */ \
  W(phased_spill_latency, 22.5) \
  W(phased_loads, 0.809)                /* share of loads that reach the last cache */ \
  W(phased_memory, 1.08) \
  W(phased_arithmetic, 9.34) \
  W(phased_sharpness, 5.28) \
  /* Long weight tables in registers */ \
  W(sliding_registers, 17.9) \
  W(sliding_cell_values, 2.71)          /* that a thread holds for each cell */ \
  W(sliding_reads, 1.02)                /* weight of the reads of terms and their factors */ \
  W(sliding_exchanges, 5.26)            /* for each point, besides those of its terms */ \
  W(sliding_halo, 2.15)                 /* exchanges for each term, over a workgroup's points */ \
  W(sliding_arithmetic, 1.11) \
  W(sliding_threads, 11.1)              /* a surcharge, over the threads on a multiprocessor */ \
  W(sliding_groups, 0.504)              /* and over its workgroups */ \
  W(sliding_sharpness, 2.17) \
  /* One pass, with neighbours from tables */ \
  W(scattered_load, 1.91)               /* on a mesh or along a Z curve, in plain loads */ \
  W(shifted_load, 1.5)                  /* the same in other orders */ \
  W(distinct_rows, 0.8)                 /* share of a mesh's table that compression leaves */ \
  W(table_cache_margin, 4)              /* a table counts as cached if so many times its bytes fit */ \
  W(slice_halo_traffic, 3.72)           /* share of the levels around a slice that are no longer cached */ \
  W(lookup_registers, 3.12) \
  W(lookup_reads, 40)                   /* the most reads that are under way */ \
  W(lookup_value_registers, 0.746)      /* values held for each of those and each intermediate result */ \
  W(column_latency, 932)                /* cycles, once for a thread's levels */ \
  W(lookup_array_traffic, 2.34)         /* through the last cache, in an array's bytes */ \
  W(lookup_cache, 0.665)                /* weight of the last cache */ \
  W(lookup_tail, 0.247)                 /* a surcharge for the last workgroups, which leave the chip half idle */ \
  W(lookup_sharpness, 3)
// clang-format on

#endif
