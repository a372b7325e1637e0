/* For: st_request st_send_requests st_await_requests */
/* Copies from main to shared memory while the thread goes on. Waiting leaves the last `pending` batches under way. */
#if ST_ASYNC_COPIES
#define ST_REQUEST(bytes, cache, to, from)                                                                             \
  asm volatile("cp.async." cache ".shared.global [%0], [%1], " #bytes ";" ::"r"(ST_SHARED_ADDRESS(to)), "l"(from))
#define ST_REQUEST_4(to, from) ST_REQUEST(4, "ca", to, from)
#define ST_REQUEST_8(to, from) ST_REQUEST(8, "ca", to, from)
#define ST_REQUEST_16(to, from) ST_REQUEST(16, "cg", to, from)
#define st_request(bytes, to, from) ST_REQUEST_##bytes(to, from)
#define st_send_requests() asm volatile("cp.async.commit_group;")
#define st_await_requests(pending) asm volatile("cp.async.wait_group " #pending ";" ::: "memory")
#endif
