#include "support/signals.h"

#include "support/arena.h"

#include <pthread.h>

enum { STANDARD_SIGNALS = 32 };

/* Only the first of several threads can be sure to see the process's own handlers. */
static struct {
  pthread_mutex_t lock;
  int savers;
  struct sigaction actions[STANDARD_SIGNALS];
} saved = {.lock = PTHREAD_MUTEX_INITIALIZER};

sigset_t signals_save(void) {
  static const int requests[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
  sigset_t held, mask;
  sigemptyset(&held);
  for (int i = 0; i < COUNT_OF(requests); i++) sigaddset(&held, requests[i]);
  pthread_sigmask(SIG_BLOCK, &held, &mask);
  pthread_mutex_lock(&saved.lock);
  for (int number = 1; number < STANDARD_SIGNALS && !saved.savers; number++)
    sigaction(number, NULL, &saved.actions[number]);
  saved.savers++;
  pthread_mutex_unlock(&saved.lock);
  return mask;
}

void signals_restore(const sigset_t *mask) {
  pthread_mutex_lock(&saved.lock);
  for (int number = 1; number < STANDARD_SIGNALS; number++) {
    struct sigaction now;
    if (!sigaction(number, NULL, &now) && now.sa_handler != saved.actions[number].sa_handler)
      sigaction(number, &saved.actions[number], NULL);
  }
  saved.savers--;
  pthread_mutex_unlock(&saved.lock);
  pthread_sigmask(SIG_SETMASK, mask, NULL);
}
