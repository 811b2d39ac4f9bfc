#include "case/tally.h"

struct tally tally_of(const char *counters, size_t number)
{
    const uint32_t *cells = (const uint32_t *)(counters + number * COUNTER_BYTES);
    struct tally total = {0};
    for (int i = 0; i < TC_CELLS; i++) {
        total.sum += cells[i];
        total.largest = cells[i] > total.largest ? cells[i] : total.largest;
        total.bits |= cells[i];
    }
    return total;
}
