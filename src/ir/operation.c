#include "ir/operation.h"

const uint16_t operation_properties[IR_FIRST_MACHINE] = {
#define OPERATION(name, properties) [IR_##name] = properties,
#include "ir/operations.def"
#undef OPERATION
};

const uint16_t intrinsic_properties[INTRINSIC_COUNT] = {
#define INTRINSIC(name, text, properties, ...) properties,
#include "ir/intrinsics.def"
#undef INTRINSIC
};

const char *operation_name(unsigned operation)
{
    static const char *const names[] = {
        "NOTHING",
#define OPERATION(name, properties) #name,
#include "ir/operations.def"
#undef OPERATION
    };
    return operation < IR_FIRST_MACHINE ? names[operation] : "MACHINE";
}

const char *intrinsic_name(Intrinsic intrinsic)
{
    static const char *const names[] = {
#define INTRINSIC(name, text, ...) text,
#include "ir/intrinsics.def"
#undef INTRINSIC
    };
    return names[intrinsic];
}
