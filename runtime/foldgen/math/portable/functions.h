/* The functions of foldgen/math.h for one FG_REAL. FG_OF gives a name the ending for that type.
 *
 * Two rules hold throughout. No function branches, unless that only saves a GPU work. And no plain
 * sum has a product or an argument as an operand, nor is a product returned, unless it is exact:
 * a compiler might fuse the two. */

/* clang-format off */
#include "foldgen/math/portable/parts.h"
#include "foldgen/math/portable/exponentials.h"
#include "foldgen/math/portable/logarithms.h"
#include "foldgen/math/portable/circular.h"
#include "foldgen/math/portable/algebraic.h"
/* clang-format on */

#undef FG_REAL
#undef FG_WORD
#undef FG_FRACTION
#undef FG_BIAS
#undef FG_OF
