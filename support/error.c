#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void fail(struct error *error, enum fault fault, const char *format, ...) {
  char message[sizeof error->message]; /* an argument may be the previous message */
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  memcpy(error->message, message, strlen(message) + 1);
  error->fault = fault;
  fail_again(error);
}

void fail_again(struct error *error) { longjmp(*error->catcher, 1); }

bool attempt(struct error *error, void (*work)(void *), void *context) {
  jmp_buf here;
  jmp_buf *outer = error->catcher;
  if (setjmp(here)) {
    error->catcher = outer;
    return false;
  }
  error->catcher = &here;
  work(context);
  error->catcher = outer;
  return true;
}

void attempt_or_undo(struct error *error, void (*work)(void *), void (*undo)(void *), void *context) {
  if (attempt(error, work, context)) return;
  undo(context);
  fail_again(error);
}
