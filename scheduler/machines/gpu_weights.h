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
  W(single_division, 2.53)              /* what divisions and functions take, over their nominal cost */ \
  W(double_division, 2.74) \
  W(single_function, 0.0922) \
  W(double_function, 0.556) \
  W(widened, 11)                        /* more for an operation in double precision on a grid in single; */ \
  W(marching_widened, 4.42)             /* a tile that marches does most of those only once */ \
  W(reduction_registers, 4.95) \
  W(register_doubt, 0.044)              /* the share by which a guess of registers may be wrong */ \
  W(tolerated_registers, 1.5)           /* times the budget, before the search drops a tile */ \
  W(spill_aversion, 0.0005)             /* a surcharge in the search alone, for each byte of a large spill */ \
  W(tile_aversion, 1.08)                /* likewise, a factor for all but sweeps */ \
  W(tiles_in_slabs, 1.6)                /* times as long, since they wait for each load from a slab */ \
  W(grid_barrier_seconds, 1.13e-06) \
  W(arrival_seconds, 4.87e-09)          /* and more for each workgroup */ \
  /* Tiles of patches: the numbers that a thread holds, for each of these */ \
  W(youngest_values, 1.17)              /* a cell at the head of a queue, */ \
  W(queued_values, 1.39)                /* or further along it */ \
  W(own_queues, 1.34)                   /* the power of the share of a patch that is read from its queue */ \
  W(prefetched_values, 0.818)           /* a cell that is loaded ahead */ \
  W(passing_values, 0.673)              /* a cell that one pass hands to the next */ \
  W(live_values, 0.197)                 /* an intermediate result */ \
  W(tap_values, 0.043) \
  W(uniform_values, 0.595) \
  /* Tiles of patches: other registers */ \
  W(tile_registers, 1.63) \
  W(column_registers, 1.27)             /* for each vector of a patch */ \
  W(array_registers, 1.58) \
  W(direct_registers, 0.0703)           /* for each tap of a tile that reads its inputs in place */ \
  W(resident_registers, 6.77) \
  W(unrolled_registers, 1.11)           /* for each turn of the unrolled loop */ \
  W(division_registers, 0.61)           /* for the logarithm of the divisions' cost */ \
  W(guard_registers, 14)                /* for a wall's tests, */ \
  W(guarded_read_registers, 0.0612)     /* and more for each read */ \
  W(tile_appetite, 1.38)                /* what a free compiler takes, over what it needs */ \
  /* Tiles of patches: a turn's instructions */ \
  W(operation_issue, 0.296) \
  W(exchange_issue, 1.53) \
  W(address_issue, 0.463)               /* times that, if the address must be worked out */ \
  W(shuffle_issue, 0.471)               /* for each word */ \
  W(move_issue, 2.51) \
  W(renamed_moves, 0.386)               /* share of a queue's moves left where the unrolled loop is longer */ \
  W(transfer_issue, 17.6) \
  W(direct_issue, 2.25) \
  W(spill_issue, 2) \
  W(pass_issue, 2.72)                   /* for each pass, */ \
  W(ring_issue, 4.9)                    /* or where addresses must be worked out */ \
  W(turn_issue, 4.88) \
  /* Tiles of patches: a turn's traffic within a multiprocessor, in reads of shared memory */ \
  W(staging_exchanges, 0.209) \
  W(shuffle, 1.26) \
  W(emulated_shuffle, 8)                /* one through local memory */ \
  W(transfer_exchanges, 0.387) \
  W(direct_exchanges, 8.69) \
  W(spill_exchanges, 0.127) \
  /* Tiles of patches: traffic beyond it */ \
  W(halo_traffic, 0.0405)               /* share of a halo that neighbouring tiles do not leave in the cache, */ \
  W(crowded_halo_traffic, 1.36)         /* and more where the cache is crowded: */ \
  W(crowded_cache, 0.828)               /* half of that, if one turn of all tiles fills this share of it */ \
  W(streamed_ahead, 1.1)                /* how much the rows that are loaded ahead count toward that */ \
  W(split_sector, 34.8)                 /* bytes for a sector that two tiles write, */ \
  W(ragged_growth, 0.718)               /* times this power of the outputs */ \
  W(split_sharpness, 1.07)              /* the power of the share of such borders */ \
  W(split_line, 46.1)                   /* bytes for a line that two tiles write */ \
  W(strided_copies, 2.54)               /* more reads of the last cache, to stage a patch wider than a load */ \
  W(spill_traffic, 0.16)                /* words through the last cache, for each that is spilled */ \
  /* Tiles of patches: cycles of a lone warp */ \
  W(row_latency, 560) \
  W(cached_row_latency, 66.6) \
  W(register_wait, 2.19)                /* times these, where rows are loaded ahead into registers, */ \
  W(direct_waits, 2.63)                 /* or not at all */ \
  W(work_latency, 1.2)                  /* for each operation, */ \
  W(double_latency, 0.787)              /* and times that in double precision */ \
  W(exchange_latency, 1.2) \
  W(small_patch_latency, 1.17)          /* a surcharge on these, over the patch's cells */ \
  W(spill_latency, 1.08) \
  W(barrier_latency, 44.3) \
  W(warp_barrier_latency, 17.1)         /* more for each warp */ \
  W(turn_latency, 14.7) \
  W(pass_latency, 15.3)                 /* for each pass of a tile that stands still */ \
  /* Tiles of patches: weights of the resources, and how they overlap */ \
  W(tile_memory, 0.843) \
  W(tile_cache, 0.811) \
  W(tile_arithmetic, 0.964) \
  W(tile_exchange, 0.831) \
  W(tile_sharpness, 4.7) \
  W(lone_tile_sharpness, 2.64)          /* for one that stands still and has its multiprocessor to itself */ \
  W(idle_units, 0.402)                  /* the power of the last wave's emptiness that slows memory */ \
  W(above_roof, 0.0318)                 /* no time is less than the hardware's limit plus this share of the estimate */ \
  /* Tiles of patches: surcharges */ \
  W(strided, 0.0729)                    /* a patch wider than a load */ \
  W(reduction, 0.0795) \
  W(guards, 1.18)                       /* for each share by which a wall's tests lengthen the code: on its tiles, */ \
  W(straggling_guards, 0.185)           /* and on all, since they wait for those */ \
  W(spilling, 0.557)                    /* for each thread's worth of registers that is spilled */ \
  W(long_loop, 0.3)                     /* a loop that outgrows the instruction cache; */ \
  W(loop_instructions, 1120)            /* half of that at this length, */ \
  W(walled_loop, 4.13)                  /* which walls multiply */ \
  W(small_first_cache, 0.00507)         /* for each array or spilled word, if shared memory takes all its room */ \
  W(shuffling, 0.00753) \
  W(register_prefetch, 0.18)            /* over the rows that loads run ahead */ \
  W(standing, 0.181)                    /* a tile that does not march cannot load while it computes */ \
  W(few_warps, 0.557)                   /* over the warps on a multiprocessor */ \
  W(lone_group, 0.0107)                 /* over its workgroups, which fill each other's barriers */ \
  /* Teams */ \
  W(team_barrier_seconds, 8.51e-07)     /* in a cooperative launch, */ \
  W(member_barrier_seconds, 3.73e-09)   /* and more for each workgroup, */ \
  W(thread_barrier_seconds, 0.000569)   /* and more over a workgroup's threads */ \
  W(cluster_barrier_seconds, 3.55e-07) \
  W(array_barrier_seconds, 9.92e-07)    /* of a cluster, if it waits for stores to arrays */ \
  W(barrier_hiding, 0.391)              /* the power of the workgroups on a multiprocessor that divides these */ \
  W(adjacent_registers, 80)             /* to reach workgroups that lie side by side, */ \
  W(cyclic_registers, 6.85)             /* or that share a line block-cyclically; */ \
  W(posting_registers, 35.7)            /* and more without a cluster */ \
  W(adjacent_wait, 0.149)               /* a surcharge for the warps that wait for another workgroup's cells; */ \
  W(cyclic_wait, 47.4)                  /* the same, over the stride */ \
  W(remote_read, 21.7)                  /* of another workgroup's cell, in reads of shared memory */ \
  /* Tiles whose cells come from tables */ \
  W(scattered_read, 1.91)               /* in plain reads of shared memory, since banks may conflict */ \
  W(table_word_registers, 5.38) \
  W(scattered_wait, 0.961)              /* a factor for waiting on scattered loads, */ \
  W(scattered_threads, 84.5)            /* and more, over the threads on a multiprocessor */ \
  /* Sweeps: registers, and numbers held. Those for cells count once for each doubling of a thread's cells. */ \
  W(sweep_registers, 9.61) \
  W(sweep_cell_registers, 1.32) \
  W(sweep_array_registers, 0.435) \
  W(sweep_cell_array_registers, 0.493) \
  W(sweep_guard_registers, 8.21)        /* for the logarithm of how much a wall's tests lengthen the code */ \
  W(sweep_division_registers, 0.786)    /* and for that of the divisions' cost */ \
  W(sweep_live_values, 0.357) \
  W(sweep_uniform_values, 0.0469) \
  W(sweep_read_values, 0.334) \
  W(sweep_cell_read_values, 0.314) \
  W(sweep_appetite, 1.3)                /* what a free compiler takes, over what it needs, */ \
  W(sweep_read_appetite, 0.572)         /* and more for each word that is read */ \
  /* Sweeps: traffic */ \
  W(unaligned_load, 1.45)               /* in aligned loads */ \
  W(looped_load, 1.88)                  /* the same for a term of a long weight table */ \
  W(sideways_footprint, 1.86)           /* a halo along x, beside one along another axis */ \
  W(safe_cache, 0.25)                   /* share of the last cache that planes can count on, */ \
  W(evicting_cache, 0.901)              /* and at which half of them are gone */ \
  W(spill_loads, 2.44)                  /* for each spilled word */ \
  W(sweep_spill_traffic, 0.258)         /* share of those that reach the last cache */ \
  W(sweep_spill_memory, 0.171)          /* and that reach main memory */ \
  W(spill_sharing, 1.1)                 /* the power of a thread's cells that divides these */ \
  /* Sweeps: instructions, and cycles of a lone thread */ \
  W(sweep_operation_issue, 0.491) \
  W(load_issue, 3.49) \
  W(sweep_thread_issue, 41.1) \
  W(uniform_issue, 5.32)                /* more for each number that the kernel is passed */ \
  W(sweep_thread_latency, 1080) \
  W(sweep_cached_latency, 704) \
  W(cell_overlap, 0.629)                /* the power of a thread's cells that divides those two */ \
  W(batch_latency, 629) \
  W(sweep_operation_latency, 2.25) \
  W(division_latency, 1.72)             /* more for each unit of the divisions' cost, since they branch */ \
  W(sweep_array_latency, 27.8) \
  W(looped_latency, 4.27)               /* for each term of a long weight table */ \
  W(sweep_spill_latency, 21.6) \
  /* Sweeps: weights of the resources, how they overlap, and surcharges */ \
  W(sweep_memory, 1.03) \
  W(sweep_cache, 0.259) \
  W(sweep_arithmetic, 0.955) \
  W(sweep_loads, 0.957) \
  W(sweep_sharpness, 3.65) \
  W(sweep_wraps, 0.587)                 /* on workgroups at the grid's ends, */ \
  W(sweep_guards, 0.782)                /* and more for each share by which a wall's tests lengthen the code */ \
  W(sweep_reduction, 0.513) \
  W(sweep_lone_group, 0.047)            /* over the workgroups on a multiprocessor */ \
  W(narrow_sweep, 2.08)                 /* over a workgroup's width */ \
  /* Many passes, through arrays in the last cache */ \
  W(phased_registers, 30.2) \
  W(phased_live_values, 0.858)          /* numbers held for each intermediate result, */ \
  W(phased_read_values, 0.311)          /* and for each read */ \
  W(phased_appetite, 1.9)               /* what a free compiler takes, over what it needs */ \
  W(crossing_misses, 0.5)               /* share of reads that miss, of a value from an earlier phase */ \
  W(resident_cache, 0.401)              /* share of the last cache that tiles fill before values are evicted */ \
  W(phased_line_latency, 606)           /* cycles for a point in one dimension, */ \
  W(phased_latency, 4560)               /* and in more */ \
  W(phased_work, 0.629)                 /* weight of the wait for its operations and loads */ \
  W(phased_spill_latency, 21.9) \
  W(phased_loads, 0.779)                /* share of loads that reach the last cache */ \
  W(phased_memory, 1.08) \
  W(phased_arithmetic, 9.28) \
  W(phased_sharpness, 4.72) \
  /* Long weight tables in registers */ \
  W(sliding_registers, 17.9) \
  W(sliding_cell_values, 2.71)          /* that a thread holds for each cell */ \
  W(sliding_reads, 1)                   /* weight of the reads of terms and their factors */ \
  W(sliding_exchanges, 4.26)            /* for each point, besides those of its terms */ \
  W(sliding_halo, 2.13)                 /* exchanges for each term, over a workgroup's points */ \
  W(sliding_arithmetic, 1.12) \
  W(sliding_threads, 14.8)              /* a surcharge, over the threads on a multiprocessor */ \
  W(sliding_groups, 0.436)              /* and over its workgroups */ \
  W(sliding_sharpness, 2.15) \
  /* One pass, with neighbours from tables */ \
  W(scattered_load, 1.94)               /* on a mesh or along a Z curve, in plain loads */ \
  W(shifted_load, 1.5)                  /* the same in other orders */ \
  W(distinct_rows, 0.8)                 /* share of a mesh's table that compression leaves */ \
  W(table_cache_margin, 4)              /* a table counts as cached if so many times its bytes fit */ \
  W(slice_halo_traffic, 3.75)           /* share of the levels around a slice that are no longer cached */ \
  W(lookup_registers, 3.07) \
  W(lookup_reads, 40)                   /* the most reads that are under way */ \
  W(lookup_value_registers, 0.75)       /* values held for each of those and each intermediate result */ \
  W(column_latency, 946)                /* cycles, once for a thread's levels */ \
  W(lookup_array_traffic, 2.38)         /* through the last cache, in an array's bytes */ \
  W(lookup_cache, 0.664)                /* weight of the last cache */ \
  W(lookup_tail, 0.249)                 /* a surcharge for the last workgroups, which leave the chip half idle */ \
  W(lookup_sharpness, 3)
// clang-format on

#endif
