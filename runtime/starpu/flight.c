#include "runtime/starpu/flight.h"

#include "support/clock.h"

#include <sched.h>

struct flight *flight_new(struct arena *arena, struct trace *trace) {
  struct flight *flight = NEW(arena, struct flight, 1);
  *flight = (struct flight){trace, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, -1};
  return flight;
}

void flight_count(struct flight *flight, int change) {
  pthread_mutex_lock(&flight->lock);
  flight->tasks += change;
  if (flight->tasks == flight->awaited) pthread_cond_signal(&flight->few_enough);
  pthread_mutex_unlock(&flight->lock);
}

void flight_watch(const struct flight *flight) {
  const double longest = 1e-3;
  for (double end = wall_seconds() + longest; flight->tasks && wall_seconds() < end;) sched_yield();
}

void flight_wait(struct flight *flight, int most, int left) {
  pthread_mutex_lock(&flight->lock);
  flight->awaited = flight->tasks > most ? left : flight->tasks;
  while (flight->tasks > flight->awaited) pthread_cond_wait(&flight->few_enough, &flight->lock);
  flight->awaited = -1;
  pthread_mutex_unlock(&flight->lock);
}
