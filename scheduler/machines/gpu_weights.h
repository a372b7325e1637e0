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
  W(single_division, 2.77)              /* what divisions and functions take, over their nominal cost */ \
  W(double_division, 3.29) \
  W(single_function, 0.101) \
  W(double_function, 0.5) \
  W(widened, 1.64)                      /* more for an operation in double precision on a grid in single; */ \
  W(marching_widened, 4.98)             /* a tile that marches does most of those only once */ \
  W(reduction_registers, 3.72) \
  W(register_doubt, 0.0491)             /* the share by which a guess of registers may be wrong */ \
  W(tolerated_registers, 1.5)           /* times the budget, before the search drops a tile */ \
  W(spill_aversion, 0.0005)             /* a surcharge in the search alone, for each byte of a large spill */ \
  W(tile_aversion, 1.08)                /* likewise, a factor for all but sweeps */ \
  W(tiles_in_slabs, 1.6)                /* times as long, since they wait for each load from a slab */ \
  W(grid_barrier_seconds, 1.09e-06) \
  W(arrival_seconds, 5.33e-09)          /* and more for each workgroup */ \
  /* Tiles of patches: the numbers that a thread holds, for each of these */ \
  W(youngest_values, 1.17)              /* a cell at the head of a queue, */ \
  W(queued_values, 1.37)                /* or further along it */ \
  W(own_queues, 1.29)                   /* the power of the share of a patch that is read from its queue */ \
  W(prefetched_values, 0.883)           /* a cell that is loaded ahead */ \
  W(passing_values, 0.645)              /* a cell that one pass hands to the next */ \
  W(live_values, 0.253)                 /* an intermediate result */ \
  W(tap_values, 0.0566) \
  W(uniform_values, 0.559) \
  /* Tiles of patches: other registers */ \
  W(tile_registers, 1.93) \
  W(column_registers, 1.67)             /* for each vector of a patch */ \
  W(array_registers, 1.4) \
  W(direct_registers, 0.0662)           /* for each tap of a tile that reads its inputs in place */ \
  W(resident_registers, 8.59) \
  W(unrolled_registers, 1.1)            /* for each turn of the unrolled loop */ \
  W(division_registers, 0.451)          /* for the logarithm of the divisions' cost */ \
  W(guard_registers, 12.4)              /* for a wall's tests, */ \
  W(guarded_read_registers, 0.0741)     /* and more for each read */ \
  W(tile_appetite, 1.35)                /* what a free compiler takes, over what it needs */ \
  /* Tiles of patches: a turn's instructions */ \
  W(operation_issue, 0.279) \
  W(exchange_issue, 2) \
  W(address_issue, 0.801)               /* times that, if the address must be worked out */ \
  W(shuffle_issue, 1.02)                /* for each word */ \
  W(move_issue, 2.18) \
  W(renamed_moves, 0.245)               /* share of a queue's moves left where the unrolled loop is longer */ \
  W(transfer_issue, 12.5) \
  W(direct_issue, 1.55) \
  W(spill_issue, 1.67) \
  W(pass_issue, 3.24)                   /* for each pass, */ \
  W(ring_issue, 2.73)                   /* or where addresses must be worked out */ \
  W(turn_issue, 5.92) \
  /* Tiles of patches: a turn's traffic within a multiprocessor, in reads of shared memory */ \
  W(staging_exchanges, 0.309) \
  W(shuffle, 1.23) \
  W(emulated_shuffle, 8)                /* one through local memory */ \
  W(transfer_exchanges, 0.385) \
  W(direct_exchanges, 9.15) \
  W(spill_exchanges, 0.194) \
  /* Tiles of patches: traffic beyond it */ \
  W(halo_traffic, 0.0387)               /* share of a halo that neighbouring tiles do not leave in the cache, */ \
  W(crowded_halo_traffic, 1.26)         /* and more where the cache is crowded: */ \
  W(crowded_cache, 0.943)               /* half of that, if one turn of all tiles fills this share of it */ \
  W(streamed_ahead, 0.765)              /* how much the rows that are loaded ahead count toward that */ \
  W(split_sector, 47.4)                 /* bytes for a sector that two tiles write, */ \
  W(ragged_growth, 0.641)               /* times this power of the outputs */ \
  W(split_sharpness, 1.38)              /* the power of the share of such borders */ \
  W(split_line, 32.9)                   /* bytes for a line that two tiles write */ \
  W(strided_copies, 1.43)               /* more reads of the last cache, to stage a patch wider than a load */ \
  W(spill_traffic, 0.0854)              /* words through the last cache, for each that is spilled */ \
  /* Tiles of patches: cycles of a lone warp */ \
  W(row_latency, 603) \
  W(cached_row_latency, 62.6) \
  W(register_wait, 2.11)                /* times these, where rows are loaded ahead into registers, */ \
  W(direct_waits, 1.63)                 /* or not at all */ \
  W(work_latency, 1.05)                 /* for each operation, */ \
  W(double_latency, 0.846)              /* and times that in double precision */ \
  W(exchange_latency, 0.841) \
  W(small_patch_latency, 1.21)          /* a surcharge on these, over the patch's cells */ \
  W(spill_latency, 0.903) \
  W(barrier_latency, 34.5) \
  W(warp_barrier_latency, 21.5)         /* more for each warp */ \
  W(turn_latency, 15.7) \
  W(pass_latency, 17.7)                 /* for each pass of a tile that stands still */ \
  /* Tiles of patches: weights of the resources, and how they overlap */ \
  W(tile_memory, 0.833) \
  W(tile_cache, 1.18) \
  W(tile_arithmetic, 0.936) \
  W(tile_exchange, 0.782) \
  W(tile_sharpness, 4.89) \
  W(lone_tile_sharpness, 2.69)          /* for one that stands still and has its multiprocessor to itself */ \
  W(idle_units, 0.46)                   /* the power of the last wave's emptiness that slows memory */ \
  W(above_roof, 0.0295)                 /* no time is less than the hardware's limit plus this share of the estimate */ \
  /* Tiles of patches: surcharges */ \
  W(strided, 0.0619)                    /* a patch wider than a load */ \
  W(reduction, 0.0623) \
  W(guards, 1.34)                       /* for each share by which a wall's tests lengthen the code: on its tiles, */ \
  W(straggling_guards, 0.22)            /* and on all, since they wait for those */ \
  W(spilling, 0.923)                    /* for each thread's worth of registers that is spilled */ \
  W(long_loop, 0.278)                   /* a loop that outgrows the instruction cache; */ \
  W(loop_instructions, 769)             /* half of that at this length, */ \
  W(walled_loop, 2.51)                  /* which walls multiply */ \
  W(small_first_cache, 0.00319)         /* for each array or spilled word, if shared memory takes all its room */ \
  W(shuffling, 0.00804) \
  W(register_prefetch, 0.153)           /* over the rows that loads run ahead */ \
  W(standing, 0.184)                    /* a tile that does not march cannot load while it computes */ \
  W(few_warps, 0.869)                   /* over the warps on a multiprocessor */ \
  W(lone_group, 0.0168)                 /* over its workgroups, which fill each other's barriers */ \
  W(tile_tail, 0.0353)                  /* for the slow tiles beside a wall, which end a launch of few waves late */ \
  /* Tiles that march along a line */ \
  W(line_loop, 0.0977)                  /* in place of walled_loop, since only the ends meet a wall */ \
  W(staged_line, 1.15)                  /* a factor, where chunks arrive in shared memory, */ \
  W(unstaged_line, 1.19)                /* or in registers */ \
  W(line_turn_seconds, 7.1e-08)         /* to drain at a turn's barrier, over the workgroups that fill the gap; */ \
  W(line_team, 1.09)                    /* and times a team's barrier */ \
  W(line_overlap, 0.401)                /* the power of memory's idle share that multiplies these two */ \
  /* Rings: registers, and numbers held */ \
  W(ring_registers, 10) \
  W(ring_array_registers, 0.547) \
  W(ring_job_registers, 2.17)           /* for each side job, and each round of requests */ \
  W(ring_guard_registers, 11.3) \
  W(ring_queued_values, 0.556) \
  W(ring_live_values, 0.95) \
  W(ring_cell_values, 0.698)            /* the power of a thread's cells by which those grow */ \
  W(ring_read_values, 0.0698) \
  W(ring_appetite, 2.03) \
  /* Rings: a turn's instructions, and cycles of a lone warp */ \
  W(ring_division, 4)                   /* what a division in double precision takes, over its nominal cost; */ \
  W(ring_hasty_division, 3.11)          /* and one without a branch */ \
  W(ring_operation_issue, 0.372) \
  W(ring_read_issue, 0.553) \
  W(ring_move_issue, 0.865) \
  W(ring_transfer_issue, 3.22) \
  W(ring_turn_issue, 30) \
  W(ring_job_issue, 15.7) \
  W(ring_operation_latency, 1) \
  W(ring_double_latency, 0.667)         /* times that, in double precision */ \
  W(ring_read_latency, 2.33) \
  W(ring_barrier_latency, 932) \
  W(ring_row_latency, 378)              /* of main memory, under load */ \
  W(ring_stream_wait, 0.247)            /* the share of that for a stream that is not loaded ahead */ \
  /* Rings: traffic, weights of the resources, how they overlap, and surcharges */ \
  W(ring_halo_traffic, 0.149)           /* the share of a halo that comes from main memory */ \
  W(ring_drifting_traffic, 0.562)       /* and more, where tiles drift apart */ \
  W(ring_memory, 0.564) \
  W(ring_cache, 1.74) \
  W(ring_arithmetic, 0.987) \
  W(ring_exchange, 1.04) \
  W(ring_sharpness, 3.32) \
  W(ring_guards, 0.729) \
  W(ring_sided_guards, 0.202)           /* the share of them that is left in a form for one axis */ \
  W(ring_straggling_guards, 0.283) \
  W(ring_spilling, 4.59) \
  W(ring_lone_group, 0.0117) \
  W(ring_tail, 0.285)                   /* for the slow tiles beside a wall, which end a launch of few waves late */ \
  W(ring_doubt, 0.05)                   /* a surcharge in the search alone, */ \
  W(ring_steps_doubt, 0.35)             /* and for several steps, which have run as low as 0.77 of their prediction */ \
  /* Teams */ \
  W(team_barrier_seconds, 6.36e-07)     /* in a cooperative launch, */ \
  W(member_barrier_seconds, 3.37e-09)   /* and more for each workgroup, */ \
  W(thread_barrier_seconds, 0.000625)   /* and more over a workgroup's threads */ \
  W(cluster_barrier_seconds, 3.81e-07) \
  W(array_barrier_seconds, 9.98e-07)    /* of a cluster, if it waits for stores to arrays */ \
  W(barrier_hiding, 0.205)              /* the power of the workgroups on a multiprocessor that divides these */ \
  W(adjacent_registers, 76)             /* to reach workgroups that lie side by side, */ \
  W(cyclic_registers, 6.48)             /* or that share a line block-cyclically; */ \
  W(posting_registers, 34.6)            /* and more without a cluster */ \
  W(adjacent_wait, 0.116)               /* a surcharge for the warps that wait for another workgroup's cells; */ \
  W(cyclic_wait, 11.1)                  /* the same, over the stride */ \
  W(remote_read, 116)                   /* of another workgroup's cell, in reads of shared memory */ \
  /* Tiles whose cells come from tables */ \
  W(scattered_read, 1.87)               /* in plain reads of shared memory, since banks may conflict */ \
  W(table_word_registers, 5.35) \
  W(scattered_wait, 0.989)              /* a factor for waiting on scattered loads, */ \
  W(scattered_threads, 74.8)            /* and more, over the threads on a multiprocessor */ \
  /* Sweeps: registers, and numbers held. Those for cells count once for each doubling of a thread's cells. */ \
  W(sweep_registers, 10.5) \
  W(sweep_cell_registers, 2.51) \
  W(sweep_array_registers, 0.42) \
  W(sweep_cell_array_registers, 0.556) \
  W(sweep_guard_registers, 7.06)        /* for the logarithm of how much a wall's tests lengthen the code */ \
  W(sweep_division_registers, 0.921)    /* and for that of the divisions' cost */ \
  W(sweep_live_values, 0.374) \
  W(sweep_uniform_values, 0.06) \
  W(sweep_read_values, 0.315) \
  W(sweep_cell_read_values, 0.254) \
  W(sweep_lane_values, 0.581)           /* for each array and each further cell of a vector */ \
  W(sweep_lane_reads, 0.563) \
  W(sweep_appetite, 1.07)               /* what a free compiler takes, over what it needs, */ \
  W(sweep_read_appetite, 0.739)         /* and more for each word that is read */ \
  /* Sweeps: traffic */ \
  W(unaligned_load, 1.09)               /* in aligned loads */ \
  W(looped_load, 1.75)                  /* the same for a term of a long weight table */ \
  W(sideways_footprint, 1.69)           /* a halo along x, beside one along another axis */ \
  W(safe_cache, 0.25)                   /* share of the last cache that planes can count on, */ \
  W(evicting_cache, 1.01)               /* and at which half of them are gone */ \
  W(spill_loads, 1.12)                  /* for each spilled word */ \
  W(sweep_spill_traffic, 0.199)         /* share of those that reach the last cache */ \
  W(sweep_spill_memory, 0.135)          /* and that reach main memory */ \
  W(spill_sharing, 0.577)               /* the power of a thread's cells that divides these */ \
  /* Sweeps: instructions, and cycles of a lone thread */ \
  W(sweep_operation_issue, 0.411) \
  W(load_issue, 4.2) \
  W(sweep_thread_issue, 25) \
  W(uniform_issue, 6.01)                /* more for each number that the kernel is passed */ \
  W(sweep_thread_latency, 570) \
  W(sweep_cached_latency, 430) \
  W(cell_overlap, 0.494)                /* the power of a thread's cells that divides those two */ \
  W(batch_latency, 1410) \
  W(sweep_operation_latency, 1.59) \
  W(division_latency, 1.02)             /* more for each unit of the divisions' cost, since they branch */ \
  W(sweep_array_latency, 46.8) \
  W(looped_latency, 4.09)               /* for each term of a long weight table */ \
  W(sweep_spill_latency, 22.6) \
  /* Sweeps: weights of the resources, how they overlap, and surcharges */ \
  W(sweep_memory, 1.01) \
  W(sweep_cache, 0.359) \
  W(sweep_arithmetic, 0.9) \
  W(sweep_loads, 0.516) \
  W(sweep_sharpness, 3.03) \
  W(sweep_wraps, 0.375)                 /* on workgroups at the grid's ends, */ \
  W(sweep_guards, 0.399)                /* and more for each share by which a wall's tests lengthen the code */ \
  W(vector_load, 0.479)                 /* the power of its length by which a vector is cheaper to load */ \
  W(vector_sweep, 0.898)                /* a factor on the time, for each doubling of that length */ \
  W(sweep_reduction, 0.51) \
  W(sweep_lone_group, 0.0367)           /* over the workgroups on a multiprocessor */ \
  W(narrow_sweep, 1.27)                 /* over a workgroup's width */ \
  /* Many passes, through arrays in the last cache */ \
  W(phased_registers, 29.8) \
  W(phased_live_values, 0.852)          /* numbers held for each intermediate result, */ \
  W(phased_read_values, 0.312)          /* and for each read */ \
  W(phased_appetite, 1.91)              /* what a free compiler takes, over what it needs */ \
  W(crossing_misses, 0.5)               /* share of reads that miss, of a value from an earlier phase */ \
  W(resident_cache, 0.4)                /* share of the last cache that tiles fill before values are evicted */ \
  W(phased_line_latency, 601)           /* cycles for a point in one dimension, */ \
  W(phased_latency, 4190)               /* and in more */ \
  W(phased_work, 0.897)                 /* weight of the wait for its operations and loads */ \
  W(phased_spill_latency, 21.5) \
  W(phased_loads, 0.835)                /* share of loads that reach the last cache */ \
  W(phased_memory, 0.749) \
  W(phased_arithmetic, 9.81) \
  W(phased_sharpness, 4.37) \
  /* Long weight tables in registers */ \
  W(sliding_registers, 17.9) \
  W(sliding_cell_values, 2.71)          /* that a thread holds for each cell */ \
  W(sliding_reads, 1.03)                /* weight of the reads of terms and their factors */ \
  W(sliding_exchanges, 5.4)             /* for each point, besides those of its terms */ \
  W(sliding_halo, 2.16)                 /* exchanges for each term, over a workgroup's points */ \
  W(sliding_arithmetic, 1.11) \
  W(sliding_threads, 11)                /* a surcharge, over the threads on a multiprocessor */ \
  W(sliding_groups, 0.51)               /* and over its workgroups */ \
  W(sliding_sharpness, 2.12) \
  /* One pass, with neighbours from tables */ \
  W(scattered_load, 1.97)               /* on a mesh or along a Z curve, in plain loads */ \
  W(shifted_load, 1.5)                  /* the same in other orders */ \
  W(distinct_rows, 0.8)                 /* share of a mesh's table that compression leaves */ \
  W(table_cache_margin, 4)              /* a table counts as cached if so many times its bytes fit */ \
  W(slice_halo_traffic, 3.83)           /* share of the levels around a slice that are no longer cached */ \
  W(lookup_registers, 3.09) \
  W(lookup_reads, 40)                   /* the most reads that are under way */ \
  W(lookup_value_registers, 0.747)      /* values held for each of those and each intermediate result */ \
  W(column_latency, 803)                /* cycles, once for a thread's levels */ \
  W(lookup_array_traffic, 2.35)         /* through the last cache, in an array's bytes */ \
  W(lookup_cache, 0.685)                /* weight of the last cache */ \
  W(lookup_tail, 0.254)                 /* a surcharge for the last workgroups, which leave the chip half idle */ \
  W(lookup_sharpness, 3)
// clang-format on

#endif
