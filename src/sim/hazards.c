/* No hazard is checked yet. */
#include "sim/checks.h"

void start_hazards(Wave *wave)
{
    (void)wave;
}
void check_hazards(Wave *wave, Step *step)
{
    (void)wave, (void)step;
}
