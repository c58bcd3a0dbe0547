/* Stand-in: memory is of one kind. */
#ifndef FP_STANDIN_MMZONE_H
#define FP_STANDIN_MMZONE_H

#define MAX_NR_ZONES 1

enum zone_type { ZONE_NORMAL };
typedef unsigned long nodemask_t;

#endif
