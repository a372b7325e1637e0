/* Failures unwind to the nearest attempt(). Whatever must be released on the way belongs to an arena. */
#ifndef SUPPORT_ERROR_H
#define SUPPORT_ERROR_H

#include <setjmp.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* The values are the command's exit statuses. */
enum fault { FAULT_NONE, FAULT_MACHINE, FAULT_INPUT, FAULT_SOLUTION };

struct error {
  jmp_buf *catcher;
  enum fault fault;
  char message[4096];
};

_Noreturn void fail(struct error *error, enum fault fault, const char *format, ...) PRINTF_LIKE(3);

/* Runs work(context), and returns false if it failed. */
bool attempt(struct error *error, void (*work)(void *), void *context);

/* Runs work(context). If that fails, so does this, after undo(context). */
void attempt_or_undo(struct error *error, void (*work)(void *), void (*undo)(void *), void *context);

/* Fails with the fault and the message that the error holds already. */
_Noreturn void fail_again(struct error *error);

#endif
