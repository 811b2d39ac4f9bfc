// Goes before the user's source. CUDA's tex2D<T>() calls a second function, which makes the fetch;
// in an unrolled loop the line information then stops inside CUDA's header, and sites run together.
// These specialisations make the same fetch themselves, so that its caller is the user's line.
// The harness invokes TEXCOST_DIRECT_name for each function that the source mentions.

#define TEXCOST_ONE(T, name, params, ...)                                                          \
    template <> __device__ T name<T> params                                                        \
    {                                                                                              \
        T r;                                                                                       \
        __nv_tex_surf_handler(__VA_ARGS__);                                                        \
        return r;                                                                                  \
    }
#define TEXCOST_FAMILY(scalar, vector, ...)                                                        \
    TEXCOST_ONE(scalar, __VA_ARGS__)                                                               \
    TEXCOST_ONE(vector##1, __VA_ARGS__)                                                            \
    TEXCOST_ONE(vector##2, __VA_ARGS__)                                                            \
    TEXCOST_ONE(vector##4, __VA_ARGS__)
#define TEXCOST_ALL(...)                                                                           \
    TEXCOST_ONE(signed char, __VA_ARGS__)                                                          \
    TEXCOST_FAMILY(char, char, __VA_ARGS__)                                                        \
    TEXCOST_FAMILY(unsigned char, uchar, __VA_ARGS__)                                              \
    TEXCOST_FAMILY(short, short, __VA_ARGS__)                                                      \
    TEXCOST_FAMILY(unsigned short, ushort, __VA_ARGS__)                                            \
    TEXCOST_FAMILY(int, int, __VA_ARGS__)                                                          \
    TEXCOST_FAMILY(unsigned int, uint, __VA_ARGS__)                                                \
    TEXCOST_FAMILY(float, float, __VA_ARGS__)
#define TEXCOST_OPEN(...) __VA_ARGS__
#define TEXCOST_FUNCTION(name, version, params, arguments)                                         \
    TEXCOST_ALL(name, (cudaTextureObject_t t, TEXCOST_OPEN params), "__i" #name version, &r, t,    \
                TEXCOST_OPEN arguments)

// clang-format off
#define TEXCOST_DIRECT_tex1Dfetch TEXCOST_FUNCTION(tex1Dfetch, "", (int x), (x))
#define TEXCOST_DIRECT_tex2Dgather TEXCOST_FUNCTION(tex2Dgather, "", (float x, float y, int c), (x, y, c))
#define TEXCOST_DIRECT_tex1D TEXCOST_FUNCTION(tex1D, "", (float x), (x))
#define TEXCOST_DIRECT_tex1DLod TEXCOST_FUNCTION(tex1DLod, "", (float x, float m), (x, m))
#define TEXCOST_DIRECT_tex1DGrad TEXCOST_FUNCTION(tex1DGrad, "", (float x, float u, float v), (x, u, v))
#define TEXCOST_DIRECT_tex2D TEXCOST_FUNCTION(tex2D, "", (float x, float y), (x, y))
#define TEXCOST_DIRECT_tex2DLod TEXCOST_FUNCTION(tex2DLod, "", (float x, float y, float m), (x, y, m))
#define TEXCOST_DIRECT_tex2DGrad TEXCOST_FUNCTION(tex2DGrad, "_v2", (float x, float y, float2 u, float2 v), (x, y, &u, &v))
#define TEXCOST_DIRECT_tex3D TEXCOST_FUNCTION(tex3D, "", (float x, float y, float z), (x, y, z))
#define TEXCOST_DIRECT_tex3DLod TEXCOST_FUNCTION(tex3DLod, "", (float x, float y, float z, float m), (x, y, z, m))
#define TEXCOST_DIRECT_tex3DGrad TEXCOST_FUNCTION(tex3DGrad, "_v2", (float x, float y, float z, float4 u, float4 v), (x, y, z, &u, &v))
#define TEXCOST_DIRECT_tex1DLayered TEXCOST_FUNCTION(tex1DLayered, "", (float x, int l), (x, l))
#define TEXCOST_DIRECT_tex1DLayeredLod TEXCOST_FUNCTION(tex1DLayeredLod, "", (float x, int l, float m), (x, l, m))
#define TEXCOST_DIRECT_tex1DLayeredGrad TEXCOST_FUNCTION(tex1DLayeredGrad, "", (float x, int l, float u, float v), (x, l, u, v))
#define TEXCOST_DIRECT_tex2DLayered TEXCOST_FUNCTION(tex2DLayered, "", (float x, float y, int l), (x, y, l))
#define TEXCOST_DIRECT_tex2DLayeredLod TEXCOST_FUNCTION(tex2DLayeredLod, "", (float x, float y, int l, float m), (x, y, l, m))
#define TEXCOST_DIRECT_tex2DLayeredGrad TEXCOST_FUNCTION(tex2DLayeredGrad, "_v2", (float x, float y, int l, float2 u, float2 v), (x, y, l, &u, &v))
#define TEXCOST_DIRECT_texCubemap TEXCOST_FUNCTION(texCubemap, "", (float x, float y, float z), (x, y, z))
#define TEXCOST_DIRECT_texCubemapLod TEXCOST_FUNCTION(texCubemapLod, "", (float x, float y, float z, float m), (x, y, z, m))
#define TEXCOST_DIRECT_texCubemapGrad TEXCOST_FUNCTION(texCubemapGrad, "_v2", (float x, float y, float z, float4 u, float4 v), (x, y, z, &u, &v))
#define TEXCOST_DIRECT_texCubemapLayered TEXCOST_FUNCTION(texCubemapLayered, "", (float x, float y, float z, int l), (x, y, z, l))
#define TEXCOST_DIRECT_texCubemapLayeredLod TEXCOST_FUNCTION(texCubemapLayeredLod, "", (float x, float y, float z, int l, float m), (x, y, z, l, m))
#define TEXCOST_DIRECT_texCubemapLayeredGrad TEXCOST_FUNCTION(texCubemapLayeredGrad, "_v2", (float x, float y, float z, int l, float4 u, float4 v), (x, y, z, l, &u, &v))
// clang-format on
