/* Stand-in: tracing is off. */
#ifndef FP_STANDIN_TRACEPOINT_DEFS_H
#define FP_STANDIN_TRACEPOINT_DEFS_H

#define DECLARE_TRACEPOINT(name)
#define tracepoint_enabled(name) false

struct trace_print_flags {
};

#endif
