#include "capture/track/gpus.h"

#include "base/text.h"

#include <string.h>

/* As CUDA_VISIBLE_DEVICES takes it. */
static const char *spell_uuid(struct arena *arena, CUuuid uuid, const char *model)
{
    struct text text = {.arena = arena};
    text_format(&text, "%s", strstr(model, " MIG ") ? "MIG" : "GPU");
    for (int i = 0; i < (int)sizeof uuid.bytes; i++)
        text_format(&text, "%s%02x", i % 2 == 0 && i != 2 && i <= 10 ? "-" : "",
                    (unsigned char)uuid.bytes[i]);
    return text_span(&text).at;
}

const struct program_gpu *gpus_current(struct tracker *tracker)
{
    enum { NAME_BYTES = 256 };
    CUdevice device = 0;
    tracker->driver.cuCtxGetDevice(&device);
    LIST_EACH (known, &tracker->gpus)
        if ((*known)->device == device)
            return *known;
    CUuuid uuid = {0};
    char *model = arena_alloc(tracker->arena, NAME_BYTES, 1);
    int has_watchdog = 0;
    tracker->driver.cuDeviceGetName(model, NAME_BYTES, device);
    tracker->driver.cuDeviceGetUuid_v2(&uuid, device);
    tracker->driver.cuDeviceGetAttribute(&has_watchdog, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT,
                                         device);
    struct program_gpu *gpu = ARENA_NEW(tracker->arena, struct program_gpu, 1);
    *gpu = (struct program_gpu){device, spell_uuid(tracker->arena, uuid, model), model,
                                has_watchdog == 1};
    LIST_PUSH(tracker->arena, &tracker->gpus, gpu);
    return gpu;
}
