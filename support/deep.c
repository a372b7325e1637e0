#include "support/deep.h"

#include <pthread.h>
#include <string.h>

enum { STACK_BYTES = 128 << 20 };

struct descent {
  struct error *error;
  void (*work)(void *);
  void *context;
  bool succeeded;
};

static void *descend(void *context) {
  struct descent *descent = context;
  descent->succeeded = attempt(descent->error, descent->work, descent->context);
  return NULL;
}

void run_deep(struct error *error, void (*work)(void *), void *context) {
  struct descent descent = {error, work, context, false};
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  int cause = pthread_create(&thread, &attributes, descend, &descent);
  pthread_attr_destroy(&attributes);
  if (cause) fail(error, FAULT_MACHINE, "out of memory or threads: %s", strerror(cause));
  pthread_join(thread, NULL);
  if (!descent.succeeded) fail_again(error);
}
