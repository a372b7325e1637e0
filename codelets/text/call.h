/* What a launch tells its kernel. This text is also part of every kernel. */
#ifndef CODELETS_CALL_H
#define CODELETS_CALL_H

enum { ST_SOURCES, ST_PROBES, ST_POINT_KINDS };

typedef struct {
  long lo[3], hi[3];               /* the points to compute */
  long near[ST_POINT_KINDS][2][3]; /* the corners of the points that feel a source, and of those that are probed */
  long origin[3];                  /* the arrays' first point */
  long other_origin[3];            /* and that of another grid's, if it reads one */
  long host;                       /* the address of the graph's host_function */
  int groups;                      /* workgroups in the launch, or tasks that share its tiles */
  int repeats;                     /* steps, for a resident kernel */
  int phase;                       /* which launch, if a run takes several */
} st_launch;

/* A launch is followed by the kernel's uniform values, a row for each repeat. */
typedef union {
  double d;
  float f;
} st_number;

#endif
