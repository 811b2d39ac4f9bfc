// Input of layout_test.c. The assertions make the compiler vouch for the offsets expected there.
#include <cstddef>
#include <cuda_fp16.h>

typedef cudaTextureObject_t Image;

struct Base {
    int id;
    Image image;
};

namespace scene
{
enum class Mode : unsigned char { Mode3x1 = 1, Last = 200 };

struct __align__(32) View : Base
{
    float matrix[2][3];
    __half gain;
    Mode mode;
    unsigned low : 3;
    int high : 7;
    union {
        int whole;
        float real;
    };
    View *next;
};
static_assert(offsetof(View, gain) == 40 && offsetof(View, real) == 48 && sizeof(View) == 64, "");

__constant__ View views[2];
} // namespace scene

template <int N> struct Nest {
    Nest<N - 1> inner;
};
template <> struct Nest<0> {
    int value;
};
__device__ Nest<40> nest;

extern "C" __global__ void render(scene::View view, const float *__restrict__ in, int)
{
    nest = Nest<40>();
    view.next->real = *in + scene::views[view.id].real;
}
