/* The injected library, and the callbacks that CUPTI makes to it. */
#include "fake.h"

#include <dlfcn.h>
#include <stdlib.h>

static struct {
    CUpti_CallbackFunc callback;
    void *data;
    bool enabled[CUPTI_CB_DOMAIN_SIZE][CUPTI_DRIVER_TRACE_CBID_SIZE];
} subscriber;

void fake_inject(void)
{
    static bool started;
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path && !started ? dlopen(path, RTLD_NOW) : NULL;
    started = true;
    if (library)
        ((int (*)(void))dlsym(library, "InitializeInjection"))();
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                           void *userdata)
{
    if (subscriber.callback)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber.callback = callback;
    subscriber.data = userdata;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    if (cbid >= fake_setting("FAKE_CUPTI_CALLS", CUPTI_DRIVER_TRACE_CBID_SIZE))
        return CUPTI_ERROR_INVALID_PARAMETER;
    subscriber.enabled[domain][cbid] = enable;
    return CUPTI_SUCCESS;
}

void fake_report(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *details)
{
    if (subscriber.enabled[domain][id])
        subscriber.callback(subscriber.data, domain, id, details);
}
