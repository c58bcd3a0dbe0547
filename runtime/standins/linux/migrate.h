/* Stand-in: pages do not migrate. */
#ifndef FP_STANDIN_MIGRATE_H
#define FP_STANDIN_MIGRATE_H

enum migrate_reason { MR_LONGTERM_PIN };

#endif
