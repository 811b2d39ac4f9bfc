// What program.cu calls in another object, when it is built as relocatable device code.
__device__ float elsewhere(float value)
{
    return 2 * value;
}
