-- Atomic adds. At `out[i] += sum`, a thread waits for its fetches and only then for the old value.
-- An atomic add waits for no old value, so the thread goes straight on to its next fetches.

local additions = require "texcost.cxx.additions"

local atomics = {}

atomics.NAME = "atomic adds"

atomics.CODE = [[
#if defined(__CUDACC__) && !defined(TEXCOST_ATOMIC)
#define TEXCOST_ATOMIC(...) texcost_atomic::sum_in(__VA_ARGS__)
namespace texcost_atomic {

// Only a float that is added to one in global memory is added atomically.
struct Sum {
    float &target;
    template <class T> __device__ __forceinline__ void operator+=(T value) const
    {
        target += value;
    }
    __device__ __forceinline__ void operator+=(float value) const
    {
        if (__isGlobal(&target))
            atomicAdd(&target, value);
        else
            target += value;
    }
};

__device__ __forceinline__ Sum sum_in(float &target)
{
    return {target};
}

template <class T> __device__ __forceinline__ T &&sum_in(T &&other)
{
    return static_cast<T &&>(other);
}

} // namespace texcost_atomic
#endif]]

---@class texcost.StoredAtomic: texcost.SourceLine one in a kernel's own body
---@field kernel string that it was found for; it reaches all instances of a template
---@field target string what the line adds to

---@class texcost.Atomic one for one of the launch's kernels
---@field stored texcost.StoredAtomic
---@field symbol string of the kernel

---One for each line of the launch's kernels that adds a float to global memory with `+=`.
---@param launch texcost.TunedCase
---@return texcost.Atomic[]
function atomics.find(launch)
  local found = {}
  for _, kernel in ipairs(launch.needs.kernels) do
    local code = kernel.accumulations[1] and launch.files:code(kernel.file)
    local is_seen = {}
    for _, number in ipairs(kernel.accumulations) do
      local target = code and not is_seen[number] and additions.target(code, number)
      is_seen[number] = true
      if code and target then
        local stored = launch.files:line { file = kernel.file, line = number }
        ---@cast stored texcost.StoredAtomic
        stored.kernel = kernel.name
        stored.target = code.text:sub(target.first.at, target.last.after - 1)
        found[#found + 1] = { stored = stored, symbol = kernel.symbol }
      end
    end
  end
  return found
end

return atomics
