// The fetches that the sampler refuses. Each message reaches the user as `unsupported-fetch`.
#pragma once

static_assert(tc::FORM.level_mode != tc::LevelMode::gradient,
              "the hardware's choice of a level from gradients is not documented");
static_assert(!tc::FORM.sparse, "global memory cannot tell whether a texel is resident");
static_assert(!tc::FORM.exotic, "offsets, depth comparison and half results have no software form");
static_assert(tc::FORM.geometry != tc::Geometry::other,
              "multisample textures have no software form");
static_assert(!tc::FORM.integer_coordinates || (tc::FORMAT.memory == tc::Memory::linear &&
                                                tc::FORM.geometry == tc::Geometry::d1),
              "integer coordinates are defined only for tex1Dfetch on linear memory");
static_assert(tc::FORM.integer_coordinates || tc::FORMAT.memory != tc::Memory::linear,
              "linear memory is read with tex1Dfetch");
static_assert(tc::FORM.gather < 0 || tc::FORM.geometry == tc::Geometry::d2,
              "gather has a software form only for 2D textures");
