// Goes before a source that still uses the texture and surface references that CUDA 12 removed.
// nvcc still knows the types' attributes, and the harness turns what it emits into handles
// (harness/ptx/references.c). The host's side only has to compile: it never runs.

struct textureReference {
    int normalized;
    cudaTextureFilterMode filterMode;
    cudaTextureAddressMode addressMode[3];
    cudaChannelFormatDesc channelDesc;
    int sRGB;
    unsigned int maxAnisotropy;
    cudaTextureFilterMode mipmapFilterMode;
    float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
    int disableTrilinearOptimization;
};

struct surfaceReference {
    cudaChannelFormatDesc channelDesc;
};

template <class T, int type = cudaTextureType1D, cudaTextureReadMode = cudaReadModeElementType>
struct __device_builtin_texture_type__ texture : textureReference {
    template <class... Settings> __host__ texture(Settings...)
    {
    }
};

template <class T, int type = 1> struct __device_builtin_surface_type__ surface : surfaceReference {
    template <class... Settings> __host__ surface(Settings...)
    {
    }
};

#define TEXCOST_HOST_CALL(name)                                                                    \
    template <class... Arguments> cudaError_t name(const Arguments &...);
TEXCOST_HOST_CALL(cudaBindTexture)
TEXCOST_HOST_CALL(cudaBindTexture2D)
TEXCOST_HOST_CALL(cudaBindTextureToArray)
TEXCOST_HOST_CALL(cudaBindTextureToMipmappedArray)
TEXCOST_HOST_CALL(cudaUnbindTexture)
TEXCOST_HOST_CALL(cudaGetTextureAlignmentOffset)
TEXCOST_HOST_CALL(cudaGetTextureReference)
TEXCOST_HOST_CALL(cudaBindSurfaceToArray)
TEXCOST_HOST_CALL(cudaGetSurfaceReference)

// What a normalised read of T returns, and what a gather of T does.
template <class T> struct texcost_texel;
#define TEXCOST_TEXEL(T, Float, Four)                                                              \
    template <> struct texcost_texel<T> {                                                          \
        typedef Float normalized;                                                                  \
        typedef Four gathered;                                                                     \
    };
#define TEXCOST_TEXELS(scalar, vector)                                                             \
    TEXCOST_TEXEL(scalar, float, vector##4)                                                        \
    TEXCOST_TEXEL(vector##1, float1, vector##4)                                                    \
    TEXCOST_TEXEL(vector##2, float2, vector##4)                                                    \
    TEXCOST_TEXEL(vector##4, float4, vector##4)
TEXCOST_TEXEL(signed char, float, char4)
TEXCOST_TEXELS(char, char)
TEXCOST_TEXELS(unsigned char, uchar)
TEXCOST_TEXELS(short, short)
TEXCOST_TEXELS(unsigned short, ushort)
TEXCOST_TEXELS(int, int)
TEXCOST_TEXELS(unsigned int, uint)
TEXCOST_TEXELS(float, float)

#define TEXCOST_READ(Result, mode, name, version, type, params, arguments)                         \
    template <class T>                                                                             \
    static __device__ __forceinline__ Result name(texture<T, type, mode> t, TEXCOST_OPEN params)   \
    {                                                                                              \
        Result r;                                                                                  \
        __nv_tex_surf_handler("__i" #name version, &r, t, TEXCOST_OPEN arguments);                 \
        return r;                                                                                  \
    }
#define TEXCOST_FETCH(...)                                                                         \
    TEXCOST_READ(T, cudaReadModeElementType, __VA_ARGS__)                                          \
    TEXCOST_READ(typename texcost_texel<T>::normalized, cudaReadModeNormalizedFloat, __VA_ARGS__)
#define TEXCOST_GEOMETRY(name, type, params, arguments, Slope, version, by)                        \
    TEXCOST_FETCH(name, "", type, params, arguments)                                               \
    TEXCOST_FETCH(name##Lod, "", type, (TEXCOST_OPEN params, float m),                             \
                  (TEXCOST_OPEN arguments, m))                                                     \
    TEXCOST_FETCH(name##Grad, version, type, (TEXCOST_OPEN params, Slope u, Slope v),              \
                  (TEXCOST_OPEN arguments, by u, by v))

#define TEXCOST_SURFACE(name, type, params, arguments)                                             \
    template <class T>                                                                             \
    static __device__ __forceinline__ void name##write(                                            \
        T value, surface<void, type> s, TEXCOST_OPEN params,                                       \
        cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap)                                       \
    {                                                                                              \
        __nv_tex_surf_handler("__i" #name "write_v2", &value, s, TEXCOST_OPEN arguments, mode);    \
    }                                                                                              \
    template <class T>                                                                             \
    static __device__ __forceinline__ void name##read(                                             \
        T *value, surface<void, type> s, TEXCOST_OPEN params,                                      \
        cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap)                                       \
    {                                                                                              \
        __nv_tex_surf_handler("__i" #name "read", value, s, TEXCOST_OPEN arguments, mode);         \
    }                                                                                              \
    template <class T>                                                                             \
    static __device__ __forceinline__ T name##read(surface<void, type> s, TEXCOST_OPEN params,     \
                                                   cudaSurfaceBoundaryMode mode =                  \
                                                       cudaBoundaryModeTrap)                       \
    {                                                                                              \
        T value;                                                                                   \
        name##read(&value, s, TEXCOST_OPEN arguments, mode);                                       \
        return value;                                                                              \
    }

// clang-format off
TEXCOST_FETCH(tex1Dfetch, "", cudaTextureType1D, (int x), (x))
TEXCOST_READ(typename texcost_texel<T>::gathered, cudaReadModeElementType, tex2Dgather, "", cudaTextureType2D, (float x, float y, int c = 0), (x, y, c))
TEXCOST_READ(float4, cudaReadModeNormalizedFloat, tex2Dgather, "", cudaTextureType2D, (float x, float y, int c = 0), (x, y, c))
TEXCOST_GEOMETRY(tex1D, cudaTextureType1D, (float x), (x), float, "", )
TEXCOST_GEOMETRY(tex2D, cudaTextureType2D, (float x, float y), (x, y), float2, "_v2", &)
TEXCOST_GEOMETRY(tex3D, cudaTextureType3D, (float x, float y, float z), (x, y, z), float4, "_v2", &)
TEXCOST_GEOMETRY(tex1DLayered, cudaTextureType1DLayered, (float x, int l), (x, l), float, "", )
TEXCOST_GEOMETRY(tex2DLayered, cudaTextureType2DLayered, (float x, float y, int l), (x, y, l), float2, "_v2", &)
TEXCOST_GEOMETRY(texCubemap, cudaTextureTypeCubemap, (float x, float y, float z), (x, y, z), float4, "_v2", &)
TEXCOST_GEOMETRY(texCubemapLayered, cudaTextureTypeCubemapLayered, (float x, float y, float z, int l), (x, y, z, l), float4, "_v2", &)
TEXCOST_SURFACE(surf1D, cudaSurfaceType1D, (int x), (x))
TEXCOST_SURFACE(surf2D, cudaSurfaceType2D, (int x, int y), (x, y))
TEXCOST_SURFACE(surf3D, cudaSurfaceType3D, (int x, int y, int z), (x, y, z))
TEXCOST_SURFACE(surf1DLayered, cudaSurfaceType1DLayered, (int x, int l), (x, l))
TEXCOST_SURFACE(surf2DLayered, cudaSurfaceType2DLayered, (int x, int y, int l), (x, y, l))
// clang-format on
