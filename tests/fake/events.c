/* Events, which read the fake GPU's clock. */
#include "fake.h"

#include <stdlib.h>

/* What each adds to the stream. */
enum { EVENT_NS = 2000 };

struct CUevent_st {
    uint64_t at_ns;
};

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    *phEvent = calloc(1, sizeof **phEvent);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    free(hEvent);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    hEvent->at_ns = fake_now_ns += EVENT_NS;
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent hEvent)
{
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags)
{
    return CUDA_SUCCESS;
}

/* texcost asks for the first version. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd);

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    *pMilliseconds = (float)((double)(hEnd->at_ns - hStart->at_ns) / 1e6);
    return CUDA_SUCCESS;
}
