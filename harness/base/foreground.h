/* Runs the user's program with our streams and terminal, as a shell would. The keyboard's signals
 * are the program's alone, and a signal that another process sends to us is passed on. */
#pragma once

#include "base/process.h"

struct foreground_request {
    const char *const *argv; /* ends with NULL */
    bool diverts_output;     /* its standard output goes to our standard error */
    const char *stop_file;   /* once this exists, the program gets Ctrl-C's signal; or NULL */
};

struct foreground_ending {
    struct process_ending process;
    bool was_stopped; /* because of the file */
    int told_to_end;  /* the signal, if we got SIGTERM or SIGHUP meanwhile */
};

bool foreground_run(struct foreground_request request, struct foreground_ending *ending,
                    struct error *err);

/* From now on the first SIGINT, SIGTERM or SIGHUP is only noted. A second one ends us. `noted` is
 * one that has come already, or 0. */
void foreground_catch_interrupts(int noted);

/* The signal that was noted, or 0. */
int foreground_interrupt(void);
