#include "runtime/starpu/limits.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 64, MOST_CACHES = 8 };

/* Empty if there is no such file. */
static const char *first_line(const char *folder, const char *name, char line[LONGEST_LINE]) {
  char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "re");
  if (!file || !fgets(line, LONGEST_LINE, file)) *line = 0;
  if (file) fclose(file);
  return line;
}

/* "max" and -1 both stand for no limit. */
static double limit_in(const char *text) {
  long long number = strtoll(text, NULL, 10);
  return number > 0 ? (double)number : INFINITY;
}

static double bytes_in(const char *folder, bool is_unified) {
  char line[LONGEST_LINE];
  return limit_in(first_line(folder, is_unified ? "memory.max" : "memory.limit_in_bytes", line));
}

static double cores_in(const char *folder, bool is_unified) {
  char quota[LONGEST_LINE], line[LONGEST_LINE];
  first_line(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", quota);
  const char *period = is_unified ? quota + strcspn(quota, " ") : first_line(folder, "cpu.cfs_period_us", line);
  return isinf(limit_in(period)) ? INFINITY : limit_in(quota) / limit_in(period);
}

/* A container sees its own group at the top, whatever path it is told. */
static double least_above(char *folder, size_t top, bool is_unified, double (*limit)(const char *, bool)) {
  double least = limit(folder, is_unified);
  for (char *slash; (slash = strrchr(folder + top, '/')); least = fmin(least, limit(folder, is_unified))) *slash = 0;
  return least;
}

static bool is_listed(const char *name, const char *list) {
  for (size_t length; *list; list += length + (list[length] == ',')) {
    length = strcspn(list, ",");
    if (length == strlen(name) && !strncmp(list, name, length)) return true;
  }
  return false;
}

/* Each line is NUMBER:CONTROLLERS:PATH, with no controllers in the second version. */
static double least_limit(const char *root, const char *controller, double (*limit)(const char *, bool)) {
  char line[PATH_MAX], folder[2 * PATH_MAX];
  double least = INFINITY;
  snprintf(folder, sizeof folder, "%s/proc/self/cgroup", root);
  FILE *groups = fopen(folder, "re");
  while (groups && fgets(line, sizeof line, groups)) {
    char *rest = line;
    strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
    if (!path || (*controllers && !is_listed(controller, controllers))) continue;
    int length = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, *controllers ? controller : ".", path);
    if (length < (int)sizeof folder)
      least = fmin(least, least_above(folder, length - strlen(path), !*controllers, limit));
  }
  if (groups) fclose(groups);
  return least;
}

double allowed_bytes(const char *root) { return least_limit(root, "memory", bytes_in); }

double allowed_cores(const char *root) { return least_limit(root, "cpu", cores_in); }

int64_t cache_bytes(const char *root, int level) {
  char folder[PATH_MAX], line[LONGEST_LINE];
  for (int index = 0; index < MOST_CACHES; index++) {
    snprintf(folder, sizeof folder, "%s/sys/devices/system/cpu/cpu0/cache/index%d", root, index);
    if (strtol(first_line(folder, "level", line), NULL, 10) == level && *first_line(folder, "type", line) != 'I')
      return strtoll(first_line(folder, "size", line), NULL, 10) << 10;
  }
  return 0;
}
