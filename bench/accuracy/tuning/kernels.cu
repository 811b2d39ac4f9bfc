// Kernels of known cost, written by models to resemble real work. The guard's form and weights were
// chosen on them, so their errors may understate those of other kernels.
//
// One theme is compiled at a time. A loop over the table at the start of the constant bank gets
// other machine code than a loop over a later one, so the order of a theme's __constant__ tables
// matters.
#if defined(THEME_FEATURES)
#include "features.cuh"
#elif defined(THEME_FILTERS)
#include "filters.cuh"
#elif defined(THEME_MATCHING)
#include "matching.cuh"
#elif defined(THEME_PROJECTION)
#include "projection.cuh"
#elif defined(THEME_RECONSTRUCTION)
#include "reconstruction.cuh"
#elif defined(THEME_RENDERING)
#include "rendering.cuh"
#elif defined(THEME_RESAMPLING)
#include "resampling.cuh"
#elif defined(THEME_SCANNERS)
#include "scanners.cuh"
#elif defined(THEME_SHADING)
#include "shading.cuh"
#elif defined(THEME_SIMULATION)
#include "simulation.cuh"
#elif defined(THEME_TOMOGRAPHY)
#include "tomography.cuh"
#elif defined(THEME_VISION)
#include "vision.cuh"
#elif defined(THEME_VOLUMES)
#include "volumes.cuh"
#else
#error "define one of the THEME_ macros above"
#endif
