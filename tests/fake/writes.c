/* Kernels that write to a buffer, and the tools that restore it. */
#include "fake.h"

#include "driver/tools.h"
#include "ptx/tokens.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Stray writes start at this offset, and lie this far apart. */
enum { FIRST_STRAY = 1 << 20, STRAY_GAP = 1 << 12 };

static size_t traffic_bytes;

void fake_count_traffic(size_t bytes)
{
    traffic_bytes += bytes;
}

static void log_arguments(void **params)
{
    const char *path = getenv("FAKE_GPU_ARGUMENTS");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%llu 0x%llx\n", *(CUtexObject *)params[0], *(CUdeviceptr *)params[1]);
        fclose(log);
    }
}

void fake_write(void **params)
{
    static long launches;
    log_arguments(params);
    const char *ranges = getenv("FAKE_GPU_WRITES"), *log_path = getenv("FAKE_GPU_WRITE_LOG");
    if (!ranges)
        return;
    char *buffer = *(char **)params[1];
    size_t left_changed = 0;
    for (struct span words = span_of(ranges); words.length;) {
        char *at = buffer + span_integer(token_next_word(&words));
        for (char *end = at + span_integer(token_next_word(&words)); at < end; at++)
            left_changed += (*at)++ != 0;
    }
    long strays = launches - fake_setting("FAKE_GPU_STRAYS", launches + 1);
    launches++;
    for (long i = 0; i < strays; i++)
        left_changed += buffer[FIRST_STRAY + i * STRAY_GAP] != 0;
    if (strays >= 0)
        buffer[FIRST_STRAY + strays * STRAY_GAP] = 1;

    FILE *log = log_path ? fopen(log_path, "a") : NULL;
    if (log) {
        fprintf(log, "%zu %zu\n", traffic_bytes, left_changed);
        fclose(log);
    }
    traffic_bytes = 0;
}

void fake_run_chunk_tool(struct span name, void **params)
{
    bool marks_chunks = span_is(name, "texcost_mark_chunks");
    bool restores_all = span_is(name, "texcost_restore_all");
    if (!marks_chunks && !restores_all && !span_is(name, "texcost_restore_marked"))
        return;
    const struct chunk_map *map = params[0];
    char *marks = (char *)map->marks, *distrusted = marks + map->chunks;
    size_t total = map->words * CHUNK_WORD_BYTES, size = map->chunk_words * CHUNK_WORD_BYTES;
    for (size_t chunk = 0, at = 0; chunk < map->chunks; chunk++, at += size) {
        char *memory = (char *)map->memory + at, *start = (char *)map->start + at;
        size_t bytes = total - at < size ? total - at : size;
        if ((marks_chunks || restores_all) && !marks[chunk] && memcmp(memory, start, bytes) != 0)
            *(marks_chunks ? &marks[chunk] : distrusted) = 1;
        if (!marks_chunks && (restores_all || *distrusted || marks[chunk])) {
            memcpy(memory, start, bytes);
            fake_count_traffic(bytes);
        }
    }
}
