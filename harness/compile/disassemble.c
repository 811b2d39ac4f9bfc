#include "compile/disassemble.h"

#include "compile/job.h"
#include "cubin/encoding.h"
#include "cubin/opcodes.h"

#include <sys/stat.h>

/* nvdisasm takes a second to start, so a small cubin's kernels share one run, through the cache. */
enum { MOST_BYTES_AT_ONCE = 1 << 18 };

/* Whether the listing's fetches are those that would be overwritten. It leaves out the padding at
 * the end of the code. */
static bool agrees_with_bits(instruction_list code, struct span bits)
{
    if (!code.count || code.count > bits.length / sizeof(struct encoded) ||
        encoding_count_fetches(span_skip(bits, code.count * sizeof(struct encoded))))
        return false;
    for (size_t i = 0; i < code.count; i++)
        if ((opcodes_find(code.items[i].opcode).action == ACTION_FETCH) !=
            (encoding_request(encoding_at(bits.at, i)) == REQUEST_FETCH))
            return false;
    return true;
}

bool disassemble_kernel(struct arena *arena, const struct toolkit *toolkit,
                        const struct cubin *cubin, const struct cubin_function *kernel,
                        instruction_list *code, struct error *err)
{
    const char *nvdisasm = toolkit_find_program(arena, toolkit, "nvdisasm");
    struct stat status;
    if (!nvdisasm || stat(nvdisasm, &status) != 0)
        return error_set(err, ERROR_SYSTEM,
                         "nvdisasm is neither in the toolkit nor on PATH: install the "
                         "cuda-nvdisasm package");
    const char *argv[] = {nvdisasm, "-c", "-plr", "-lrm", "narrow", "code.cubin"};
    struct job *job = job_create(arena, "nvdisasm", argv, COUNT_OF(argv));
    if (cubin->image.length > MOST_BYTES_AT_ONCE)
        LIST_PUSH(arena, &job->argv, arena_format(arena, "-fun=%zu", kernel->symbol_index));
    LIST_PUSH(arena, &job->inputs, (struct job_input){"code.cubin", cubin->image});
    LIST_PUSH(arena, &job->inputs, (struct job_input){JOB_OUTPUT, span_of("")});
    job->depends_on = arena_format(arena, "%s %lld %lld", nvdisasm, (long long)status.st_size,
                                   (long long)status.st_mtim.tv_sec);
    if (!job_run(arena, toolkit, job, err))
        return false;
    struct span log = span_of(job->log);
    if (!job->succeeded) {
        struct span complaint = span_trim(span_take_until(&log, '\n'));
        return error_set(err, ERROR_SYSTEM, "nvdisasm cannot read the machine code (%.*s)",
                         SPAN_ARGS(complaint));
    }
    *code = listing_read(arena, log, kernel->symbol);
    return agrees_with_bits(*code, kernel->code) ||
           error_set(err, ERROR_SYSTEM,
                     "nvdisasm's listing is too long, or not in the form that texcost knows");
}
