/* Checks the types of a call of an intrinsic, which the passes then take on trust.
 *
 * A signature has a word for each result, a colon, and a word for each argument:
 *
 *   i32 f16 b16  an integer, a float or a bfloat so wide     I F  any integers, any floats
 *   v128         a vector of so many bits                    V P  any vector, any pointer     *  anything
 *   p3           a pointer into that space
 *   =1 e1 m1     the type of word 1, its element, or an i1 for each of its lanes */
#include "read/body.h"
#include "read/names.h"

enum { MOST_WORDS = 24 };

static const char signatures[INTRINSIC_COUNT][56] = {
#define SIGNATURE(name, text) [INTRINSIC_##name] = text,
#include "read/signatures.def"
#undef SIGNATURE
};

static bool suits_word(Type type, char letter, unsigned number, const Type *types)
{
    switch (letter) {
    case 'i': return type == integer_type(number);
    case 'f': return type == MAKE_TYPE(KIND_FLOAT, number, 0u);
    case 'b': return type == TYPE_BF16;
    case 'v': return vector_lanes(type) && type_bits(type) == number; /* the elements have changed between versions */
    case 'p': return type == pointer_type(number);
    case 'I': return type_kind(type) == KIND_INTEGER;
    case 'F': return is_floating(type);
    case 'V': return vector_lanes(type);
    case 'P': return type_kind(type) == KIND_POINTER && !vector_lanes(type);
    case '=': return type == types[number];
    case 'e': return vector_lanes(types[number]) && type == element_type(types[number]);
    case 'm': return type == vector_type(TYPE_I1, vector_lanes(types[number]));
    default: return is_sized(type);
    }
}

/* Several results are the members of a struct. False if there are not so many. */
static bool list_results(const Module *module, Type type, uint32_t count, Type *types)
{
    if (count < 2) {
        types[0] = type;
        return (type != TYPE_VOID) == count;
    }
    if (!is_aggregate(type) || aggregate_of(module, type)->is_array || aggregate_of(module, type)->count != count)
        return false;
    memcpy(types, aggregate_of(module, type)->members, count * sizeof *types);
    return true;
}

void check_intrinsic_types(const Body *body, String name, Intrinsic intrinsic, Type result, const Value *arguments,
                           uint32_t count)
{
    const char *at = signatures[intrinsic];
    if (!*at)
        return;
    Type types[MOST_WORDS] = {0};
    uint32_t result_count = 0;
    for (const char *scan = at; *scan != ':'; scan++)
        result_count += *scan == ' ';
    if (!list_results(body->module, result, result_count, types))
        REFUSE(body, "%.*s has the wrong type of result", STRING_ARGUMENT(name));
    for (uint32_t i = 0; i < count; i++)
        types[result_count + i] = type_of(body->function, arguments[i]);
    for (uint32_t word = 0; *at && word < result_count + count; at += *at == ' ') {
        char letter = *at++;
        unsigned number = 0;
        for (; is_digit(*at); at++)
            number = 10 * number + (unsigned)(*at - '0');
        if (letter == ':' || suits_word(types[word++], letter, number, types))
            continue;
        if (word <= result_count)
            REFUSE(body, "%.*s has the wrong type of result", STRING_ARGUMENT(name));
        REFUSE(body, "argument %u of %.*s cannot be %s", word - result_count, STRING_ARGUMENT(name),
               name_of_type(body, types[word - 1]));
    }
}
