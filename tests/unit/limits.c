#include "runtime/starpu/limits.h"
#include "support/files.h"
#include "support/text.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

static void put(struct arena *arena, const char *root, const char *name, const char *contents) {
  char *path = (char *)format(arena, "%s/%s", root, name);
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    mkdir(path, 0700);
  }
  write_file(arena, path, contents, strlen(contents));
}

static void a_job_is_held_to_the_least_limit_above_it(void **state) {
  put(*state, "two", "proc/self/cgroup", "0::/slurm/job/task\n");
  put(*state, "two", "sys/fs/cgroup/slurm/job/task/memory.max", "max\n");
  put(*state, "two", "sys/fs/cgroup/slurm/job/memory.max", "4096\n");
  put(*state, "two", "sys/fs/cgroup/slurm/memory.max", "8192\n");
  put(*state, "two", "sys/fs/cgroup/slurm/cpu.max", "max 100000\n");
  put(*state, "two", "sys/fs/cgroup/cpu.max", "250000 100000\n");
  assert_true(allowed_bytes("two") == 4096 && allowed_cores("two") == 2.5);
}

static void the_first_version_has_a_tree_for_each_controller(void **state) {
  put(*state, "one", "proc/self/cgroup", "5:cpuset:/other\n4:memory:/job\n3:cpuacct,cpu:/job\n");
  put(*state, "one", "sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1024\n");
  put(*state, "one", "sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "300\n");
  put(*state, "one", "sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100\n");
  put(*state, "one", "sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100\n");
  put(*state, "one", "sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100\n");
  assert_true(allowed_bytes("one") == 1024 && allowed_cores("one") == 3);
  assert_true(isinf(allowed_bytes("none")) && isinf(allowed_cores("none")));
}

static void caches_are_found_by_their_level(void **state) {
  static const char *const caches[][3] = {{"1", "Instruction", "32K"}, {"1", "Data", "64K"}, {"2", "Unified", "1024K"}};
  for (int i = 0; i < 3; i++) {
    const char *folder = format(*state, "arm/sys/devices/system/cpu/cpu0/cache/index%d", i);
    put(*state, folder, "level", caches[i][0]);
    put(*state, folder, "type", caches[i][1]);
    put(*state, folder, "size", caches[i][2]);
  }
  assert_true(cache_bytes("arm", 1) == 64 << 10 && cache_bytes("arm", 2) == 1 << 20 && !cache_bytes("arm", 3));
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(a_job_is_held_to_the_least_limit_above_it),
                                     TEST(the_first_version_has_a_tree_for_each_controller),
                                     TEST(caches_are_found_by_their_level)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
