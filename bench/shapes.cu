#include "harness.cuh"
void shape_cells()
{
}
