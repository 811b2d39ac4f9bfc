/* What the driver tells of a function. A library is a module, and a kernel is a function. */
#include "fake.h"

CUresult cuFuncGetModule(CUmodule *hmod, CUfunction hfunc)
{
    *hmod = hfunc->owner;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction hfunc)
{
    *name = hfunc->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset,
                            size_t *paramSize)
{
    if (paramIndex >= func->function->params.count)
        return CUDA_ERROR_INVALID_VALUE;
    *paramOffset = func->function->params.items[paramIndex].offset;
    *paramSize = func->function->params.items[paramIndex].bytes;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc)
{
    enum { REGISTERS = 16 };
    *pi = attrib == CU_FUNC_ATTRIBUTE_NUM_REGS                           ? REGISTERS
          : attrib == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK            ? 512
          : attrib == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT ? -1
                                                                         : 0;
    return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jitOptions,
                           void **jitOptionsValues, unsigned numJitOptions,
                           CUlibraryOption *libraryOptions, void **libraryOptionValues,
                           unsigned numLibraryOptions)
{
    return cuModuleLoadData((CUmodule *)library, code);
}

CUresult cuLibraryGetModule(CUmodule *pMod, CUlibrary library)
{
    *pMod = (CUmodule)library;
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *pKernel, CUlibrary library, const char *name)
{
    return cuModuleGetFunction((CUfunction *)pKernel, (CUmodule)library, name);
}

CUresult cuKernelGetFunction(CUfunction *pFunc, CUkernel kernel)
{
    *pFunc = (CUfunction)kernel;
    return CUDA_SUCCESS;
}
