// The real fetch, from a twin of the texture that is filled with the dummy's constant. It takes the
// dummy's branches, so where values steer the work, this is the baseline.
#include "operands.cuh"

TC_BODY
{
    tc::redirect_to_twin();
    tc::hardware();
}
