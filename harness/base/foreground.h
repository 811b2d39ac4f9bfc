/* Runs the user's program with our streams and terminal, as a shell would. It gets each signal
 * once: one to our whole group has reached it already, and one to us alone is passed on. */
#pragma once

#include "base/process.h"

struct foreground_request {
    const char *const *argv; /* ends with NULL */
    bool diverts_output;     /* its standard output goes to our standard error */
    const char *stop_file;   /* once this exists, the program gets Ctrl-C's signal; or NULL */
    double stop_at_s;        /* the same at this time of process_clock_s; or 0 */
};

struct foreground_ending {
    struct process_ending process;
    bool was_stopped; /* because of the file or the time */
    int told_to_end;  /* the signal, if we got SIGTERM or SIGHUP meanwhile */
};

bool foreground_run(struct foreground_request request, struct foreground_ending *ending,
                    struct error *err);

/* From now on the first SIGINT, SIGTERM or SIGHUP is only noted. A second one ends us. `noted` is
 * one that has come already, or 0. */
void foreground_catch_interrupts(int noted);

/* The signal that was noted, or 0. */
int foreground_interrupt(void);
