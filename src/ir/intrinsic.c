#include "ir/intrinsic.h"

const IntrinsicForm intrinsic_forms[INTRINSIC_COUNT] = {
#define INTRINSIC(name, text, properties, class, opcode, arguments) {opcode, CLASS_##class, arguments},
#include "ir/intrinsics.def"
#undef INTRINSIC
};

unsigned intrinsic_constant_operands(Intrinsic intrinsic)
{
    const char *letters = intrinsic_forms[intrinsic].arguments;
    unsigned found = 0;
    for (unsigned i = 0; letters[i]; i++)
        found |= (unsigned)(letters[i] <= 'Z') << i;
    return found;
}

unsigned intrinsic_scalar_operands(Intrinsic intrinsic)
{
    const char *letters = intrinsic_forms[intrinsic].arguments;
    unsigned found = 0;
    for (unsigned i = 0; letters[i]; i++)
        found |= (unsigned)(letters[i] == 'r' || letters[i] == 's' || letters[i] == 'p') << i;
    return found;
}
