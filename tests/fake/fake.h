/* A stand-in for both libcuda.so.1 and libcupti, for tests on machines with no GPU. Device memory
 * is host memory, the user's kernel computes nothing, and every time is invented:
 *
 *     texture, flat   100 us for each block in x     cached   half of that
 *     dummy           a quarter, if no fetch is left gmem     twice; a user's variant too
 *     overwritten     27%                            a tape   4% more for a dummy, each time
 *     converted       60%                            usage    ten times, and it reports nothing
 *
 * The last two are `texcost tune`'s. "converted" is a change that still fetches, from a texture of
 * its own; one that uses loads counts as gmem. "usage" is the build that finds out what the launch
 * needs of its textures. Texels always seem to lie from 0 to 2, and outputs never seem to differ.
 *
 * A kernel whose name ends in _counted takes that time for each 32 of its fourth argument.
 * Only the kernels of effects.c change memory. The programs in programs/ run on the fake too, so
 * that `texcost capture` can be tested with its real injected library.
 *
 * The fake is steered by the environment:
 *
 *     FAKE_GPU_FAULT     "VARIANT KIND [BLOCKS [LAUNCHES]]", or several between semicolons: that
 *                        variant goes wrong, in grids of so many blocks (0 for all), after so many
 *                        good launches. The kinds are address, assert, endless, resources, killed,
 *                        slow, slower, memory (as it is loaded), mismatch (in the shadow, the
 *                        checker or in-program), steered (in the probe or traced-probe), outside
 *                        and divergent (in the probe), huge and unsteady (in the recorder), patch
 *                        (the patched source gives other outputs), and inert (a .cubin source's
 *                        overwritten code writes what the kernel does)
 *     FAKE_GPU_STUCK     a file to create when a kernel turns out to be endless
 *     FAKE_GPU_LOST_WITH a file: while it exists, the driver finds no device
 *     FAKE_GPU_MIB       the size of device memory
 *     FAKE_DISK_MIB      the room that a program finds on any disk, whatever is written to it
 *     FAKE_GPU_UNPINNED  if 1, host memory cannot be pinned
 *     FAKE_GPU_MHZ       the clock under load
 *     FAKE_GPU_COLD      the percentage by which a kernel that fetches is slower after an eviction
 *     FAKE_GPU_JITTER    the percentage by which times vary
 *     FAKE_GPU_BLOCK_NS  what a concurrent record adds for each block in x
 *     FAKE_GPU_STAMP_NS  what other work adds to the serial records that calibrate the clock
 *     FAKE_GPU_NO_END    one record in so many ends when it starts
 *     FAKE_GPU_WATCHDOG  if 1, the GPU drives a display
 *     FAKE_GPU_SPILLS    if 1, allocations past FAKE_GPU_MIB succeed, as under Windows
 *     FAKE_GPU_DRIVER    the driver's version
 *     FAKE_CUPTI_CALLS   how many of the driver's calls CUPTI knows, as an older one knows fewer
 *     FAKE_GPU_ARCH      the compute capability, as 90 for sm_90
 *     FAKE_GPU_COUNT     how many devices there are
 *     FAKE_GPU_MODEL     the start of its name
 *     FAKE_GPU_ID        the number in its UUID; unless it is given, each process has its own GPU
 *     FAKE_GPU_PINNED    if 1, all memory seems to be the host's
 *     FAKE_GPU_STREAMS   "foreign" if all belong to another context, or "green" to a green one
 *     FAKE_GPU_UNSWAPPED if 1, the driver ignores a launch's function that a callback has replaced
 *     FAKE_GPU_COPY_BITS the bits of each channel in a change's copy
 *     FAKE_GPU_REFUSES   if 1, counters need privileges
 *     FAKE_GPU_LACKS     the chip has no metric whose name has this text
 *     FAKE_GPU_RUIN      the code of the error that the fault `address` gives
 *     FAKE_GPU_HELD      a handle that is never given out
 *     FAKE_GPU_TAKEN     a file: as many processes as it has bytes get no address that they ask for
 *     FAKE_GPU_ARGUMENTS a file that gets the first two arguments of each launch, as 64-bit numbers
 *     FAKE_GPU_UPLOAD_LOG a file that gets the size of each copy to the device
 *     FAKE_GPU_CONTEXT_LOG a file that gets a line each time that texcost opens the GPU
 *     FAKE_GPU_FIRST_MS  how long the host waits for the first launch of each module
 *     FAKE_GPU_USAGE     a file that gets "launch MICROSECONDS" for each but the tools', "memory
 *                        BYTES" for each allocation (negative as it is freed), "gather BYTES" for
 *                        each array with the flag for gathers, and "flat BYTES" for each array
 *                        that is freed with one word, not zero, throughout; and "pinned 1" or
 *                        "pinned -1" as host memory is pinned and released
 *     FAKE_GPU_LOGS_WAITS if 1, that file also gets "wait 1" for each wait for the device
 *     FAKE_GPU_WRITES    "OFFSET BYTES ...": each launch adds 1 to those bytes of the buffer that
 *                        is the kernel's second argument, which must start as zeros
 *     FAKE_GPU_STRAYS    after so many launches, each also changes a byte that none did before
 *     FAKE_GPU_WRITE_LOG a file that gets two numbers for each launch that writes: the bytes that
 *                        were copied or searched to restore memory since the launch before, and
 *                        how many bytes it found that earlier launches had left changed
 */
#pragma once

#include "ptx/module.h"

#include <cuda.h>
#include <cupti.h>
#include <stdint.h>

enum { FAKE_CLOCK_MHZ = 1000 };

long fake_setting(const char *name, long otherwise);

CUcontext fake_context(void);

/* Not every toolkit has cudaProfiler.h. */
CUresult cuProfilerStart(void);
CUresult cuProfilerStop(void);

struct CUfunc_st {
    struct CUmod_st *owner;
    const struct function *function;
    const char *name;
    const char *cupti_name; /* of the first kernel that was launched at this address */
};

struct CUmod_st {
    struct arena *arena;
    struct module ptx;
    const char *variant; /* as FAKE_GPU_FAULT names it */
    double relative_time;
    char **globals; /* for each variable */
    long launches;
    bool is_bare; /* it came without PTX, so `ptx` is only its outline */
};

/* Whether FAKE_GPU_FAULT asks for this now. Before a launch, `blocks` is 0. */
bool fake_goes_wrong(const struct CUmod_st *module, const char *kind, unsigned blocks);

/* The GPU's clock, which launches and events move on. */
extern uint64_t fake_now_ns;

/* Adds an activity record, if the timer is on. `launch` has the kernel's name, grid and block. */
void fake_record_launch(CUpti_ActivityKernel9 launch, double duration_us);

/* The number of the last call that CUPTI reported. */
extern uint32_t fake_correlation;

/* As in the real CUPTI, a name passes to the next kernel at its address. */
const char *fake_cupti_name(CUfunction function);

/* Adds a line to FAKE_GPU_USAGE. */
void fake_log_usage(const char *what, double amount);

/* The driver keeps a handle for itself from the first copy between device memory and an array. */
void fake_keep_handle(void);

/* Does what FAKE_GPU_WRITES asks of a launch of the user's kernel. */
void fake_write(void **params);

/* Runs a tool that takes a `struct chunk_map`. Any other name is passed over. */
void fake_run_chunk_tool(struct span name, void **params);

/* Adds to the first number of FAKE_GPU_WRITE_LOG. */
void fake_count_traffic(size_t bytes);

/* Does what effects.c says that the kernel of this name does. Any other is passed over. */
void fake_run_effect(CUfunction function, void **params);

/* Device memory, as cuMemGetAddressRange and cuPointerGetAttribute tell of it. */
struct fake_range {
    CUdeviceptr start;
    size_t bytes;
    CUdeviceptr reserved_start; /* of the addresses that it was mapped into */
    size_t reserved_bytes;
};

void fake_add_range(struct fake_range range);
void fake_remove_range(CUdeviceptr start);

/* Starts the library that CUDA_INJECTION64_PATH names, the first time. */
void fake_inject(void);

/* Tells CUPTI's subscriber, if it asked for that callback. */
void fake_report(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *details);

/* Adds the launch to the stream's graph, if the stream is being captured. */
bool fake_capture_launch(CUstream stream, CUDA_KERNEL_NODE_PARAMS_v3 kernel);

/* As waiting for the device does. Gives whether any stream capture was open. */
bool fake_invalidate_captures(void);
