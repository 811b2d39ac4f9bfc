#include "builds/swap_files.h"

#include "base/file.h"
#include "base/hash.h"
#include "rewrite/borrow.h"

/* The host could not tell which copies a launch needs. */
#define NO_ARGUMENTS "it does not get its textures as arguments"

struct swap_files {
    struct arena *arena;
    const struct kernel_code *code;
    const struct build *swapped, *checked;
    struct text listing;
};

static bool list_variables(struct swap_files *files, struct error *err)
{
    const struct module *module = &files->code->program->module;
    LIST_EACH (function, &module->functions)
        if (files->code->reach.functions[function - module->functions.items] &&
            function_calls_pointer(function))
            return error_set(err, ERROR_INPUT, "it calls functions through pointers");
    LIST_EACH (variable, &module->variables) {
        if (!files->code->reach.variables[variable - module->variables.items])
            continue;
        if (span_is(variable->space, "const"))
            text_format(&files->listing, "constant %.*s %d\n", SPAN_ARGS(variable->name),
                        variable->initialized);
        else if (borrow_applies(variable))
            text_format(&files->listing, "global %.*s\n", SPAN_ARGS(variable->name));
    }
    return true;
}

static const char *place_of(struct arena *arena, const struct fetch *fetch)
{
    const struct variable *param = flow_origin_param(fetch->origin);
    return arena_format(arena, " %td %zu %zu", param - fetch->function->params.items,
                        fetch->origin.offset - param->offset, fetch->origin.offset);
}

static bool list_reads(struct swap_files *files, size_t index, struct error *err)
{
    const struct fetch *fetch = &files->code->fetches.items[index];
    const struct body *body = files->swapped->rewrite.pastes[index].body;
    const struct body *checking = files->checked->rewrite.pastes[index].body;
    const struct change *change = files->swapped->request.change;
    const struct change_part *part = change_part_at(change, files->code->site_of[index]);
    struct arena *arena = files->arena;
    if (!checking)
        return error_set(err, ERROR_INPUT, "one of its fetches cannot be checked");
    if (!fetch->origin.kernel)
        return error_set(err, ERROR_INPUT, NO_ARGUMENTS);
    if (change_is_second(change, files->code, index))
        return true;
    const char *places = place_of(arena, fetch);
    if (part->merge == MERGE_TEXTURES) {
        size_t next = index + 1;
        while (next < files->code->fetches.count && !part->sites[files->code->site_of[next]])
            next++;
        if (next == files->code->fetches.count || !files->code->fetches.items[next].origin.kernel)
            return error_set(err, ERROR_INPUT, NO_ARGUMENTS);
        places =
            arena_format(arena, "%s%s", places, place_of(arena, &files->code->fetches.items[next]));
    }
    LIST_EACH (copy, &part->copies) {
        const char *line =
            arena_format(arena, "read %s %s %s%s\n", hash_of(span_of(copy->setup)).hex,
                         body_symbol(arena, body, copy->table),
                         body_symbol(arena, checking, copy->table), places);
        if (!span_find(text_span(&files->listing), line))
            text_add(&files->listing, span_of(line));
    }
    return true;
}

static bool write_cubin(struct arena *arena, const char *folder, const char *name,
                        const struct job *job, struct error *err)
{
    if (!job->succeeded)
        return error_set(err, ERROR_SYSTEM, "it did not compile:\n%.1500s", job->log);
    return file_write(arena_format(arena, "%s/%s.cubin", folder, name), job->output, err);
}

static bool write_build(struct arena *arena, const char *folder, const char *name,
                        const struct build *build, struct error *err)
{
    if (build->state != BUILD_READY)
        return error_set(err, ERROR_SYSTEM, "it did not compile:\n%.1500s", build->reason);
    return write_cubin(arena, folder, name, build->job, err);
}

bool swap_files_write(struct arena *arena, struct builder *builder, const struct workload *workload,
                      const struct change *change, const char *folder, struct error *err)
{
    struct swap_files files = {arena, &workload->code, .listing.arena = arena};
    struct setup {
        struct hash name;
        const struct job *job;
    };
    LIST(struct setup) setups = {0};
    if (!list_variables(&files, err))
        return false;
    LIST_EACH (part, &change->parts) {
        if (part->users_file)
            return error_set(err, ERROR_INPUT, "its change is a variant of your own");
        LIST_EACH (copy, &part->copies) {
            const struct job *job = builder_request_kernels(builder, copy->setup, err);
            if (!job)
                return false;
            LIST_PUSH(arena, &setups, (struct setup){hash_of(span_of(copy->setup)), job});
        }
    }
    struct build_request request = {&KINDS[KIND_GMEM], change->sites, .change = change,
                                    .is_for_program = true};
    files.swapped = builder_request(builder, request);
    request.kind = &KINDS[KIND_IN_PROGRAM];
    files.checked = change->parts.count ? builder_request(builder, request) : NULL;
    bool ok = builder_make(builder, err) &&
              write_build(arena, folder, "swapped", files.swapped, err) &&
              (!files.checked || write_build(arena, folder, "checked", files.checked, err));
    LIST_EACH (setup, &setups)
        ok = ok && write_cubin(arena, folder, setup->name.hex, setup->job, err);
    for (size_t i = 0; ok && files.checked && i < files.code->fetches.count; i++)
        ok = !files.swapped->rewrite.pastes[i].body || list_reads(&files, i, err);
    return ok &&
           file_write(arena_format(arena, "%s/listing", folder), text_span(&files.listing), err);
}
