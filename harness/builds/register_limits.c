#include "builds/register_limits.h"

#include <sys/param.h>

enum { REGISTERS_PER_MULTIPROCESSOR = 65536, PARTITIONS = 4, WARP = 32, REGISTER_STEP = 8 };

/* How many warps a multiprocessor can hold. tests/unit/register_limits_test.c asks ptxas. */
static long most_warps(int arch)
{
    static const struct {
        int arch, warps;
    } FEWER_THAN_64[] = {{75, 32},  {86, 48},  {87, 48},  {88, 48}, {89, 48},
                         {101, 48}, {110, 48}, {120, 48}, {121, 48}};
    for (size_t i = 0; i < COUNT_OF(FEWER_THAN_64); i++)
        if (FEWER_THAN_64[i].arch == arch)
            return FEWER_THAN_64[i].warps;
    return 64;
}

/* The most registers that a thread can have, if so many warps are to fit in one partition. */
static long registers_that_fit(long warps)
{
    return REGISTERS_PER_MULTIPROCESSOR / PARTITIONS / WARP / warps / REGISTER_STEP * REGISTER_STEP;
}

/* How many warps one of a multiprocessor's partitions can hold. */
static long warps_that_fit(long registers, long registers_at_full_occupancy)
{
    long allotted = (registers + REGISTER_STEP - 1) / REGISTER_STEP * REGISTER_STEP;
    return REGISTERS_PER_MULTIPROCESSOR / PARTITIONS / WARP /
           MAX(allotted, registers_at_full_occupancy);
}

/* A variant that holds registers may use up to three fewer than it is told to, which must still be
 * allotted as many as the kernel's. */
static long to_hold(long registers)
{
    return MAX(registers, (registers - 1) / REGISTER_STEP * REGISTER_STEP + 4);
}

static long warps_needed(const struct plan *plan, const struct function *kernel)
{
    long most = 1;
    LIST_EACH (launch, &plan->launches) {
        long warps =
            (gpu_block_threads(&launch->shape) + PARTITIONS * WARP - 1) / (PARTITIONS * WARP);
        if (launch->kernel == kernel && warps > most)
            most = warps;
    }
    return most;
}

bool register_limits_choose(const struct plan *plan, const struct build *baseline,
                            struct build *variant)
{
    bool must_match = variant->request.kind->check == VARIANT_CHECK_OCCUPANCY;
    long at_full = registers_that_fit(most_warps(program_arch_number(plan->program)) / PARTITIONS);
    bool limited = false;
    LIST_EACH (kernel, &variant->rewrite.kernels) {
        long own = assemble_resources(variant->job, kernel->function->name).registers;
        long usual = assemble_resources(baseline->job, kernel->function->name).registers;
        long needed = warps_needed(plan, kernel->function);
        if (must_match && warps_that_fit(own, at_full) != warps_that_fit(usual, at_full)) {
            variant->rewrite.loads_operands |= own > usual + REGISTER_STEP / 2;
            kernel->hold_registers = usual > at_full;
            kernel->most_registers = (int)(kernel->hold_registers ? to_hold(usual) : at_full);
        } else if (warps_that_fit(own, at_full) < needed) {
            kernel->most_registers = (int)registers_that_fit(needed);
        }
        limited |= kernel->most_registers > 0;
    }
    return limited;
}
