/* The tables of types and of attributes. */
#include "read/bitcode/index.h"

enum {
    TYPE_CODE_COUNT = 1,
    TYPE_CODE_VOID = 2,
    TYPE_CODE_FLOAT = 3,
    TYPE_CODE_DOUBLE = 4,
    TYPE_CODE_LABEL = 5,
    TYPE_CODE_INTEGER = 7,
    TYPE_CODE_TYPED_POINTER = 8,
    TYPE_CODE_HALF = 10,
    TYPE_CODE_ARRAY = 11,
    TYPE_CODE_VECTOR = 12,
    TYPE_CODE_QUAD = 14,
    TYPE_CODE_METADATA = 16,
    TYPE_CODE_STRUCT = 18,
    TYPE_CODE_NAME = 19,
    TYPE_CODE_NAMED_STRUCT = 20,
    TYPE_CODE_FUNCTION = 21,
    TYPE_CODE_TOKEN = 22,
    TYPE_CODE_BFLOAT = 23,
    TYPE_CODE_OF_TARGET = 26,
    TYPE_CODE_POINTER = 25,
    TYPE_CODE_BYTE = 27,
};

static const Type *take_types(const BitcodeIndex *index, Stream *stream, uint32_t count)
{
    Type *types = NEW_ARRAY(stream->arena, Type, count);
    for (uint32_t i = 0; i < count; i++)
        types[i] = take_type(index, stream);
    return types;
}

static TypeEntry read_function_type(const BitcodeIndex *index, Stream *stream)
{
    TypeEntry entry = {.type = TYPE_FUNCTION, .is_variadic = take(stream)};
    entry.result = take_type(index, stream);
    entry.parameter_count = operands_left(stream);
    entry.parameters = take_types(index, stream, entry.parameter_count);
    return entry;
}

static Type read_type(const Module *module, const BitcodeIndex *index, Stream *stream)
{
    Failure *failure = stream->arena->failure;
    uint64_t first = take_optional(stream);
    uint32_t rest = operands_left(stream);
    switch (stream->code) {
    case TYPE_CODE_VOID: return TYPE_VOID;
    case TYPE_CODE_HALF: return TYPE_F16;
    case TYPE_CODE_BFLOAT: return TYPE_BF16;
    case TYPE_CODE_FLOAT: return TYPE_F32;
    case TYPE_CODE_DOUBLE: return TYPE_F64;
    case TYPE_CODE_QUAD: return TYPE_F128;
    case TYPE_CODE_LABEL: return TYPE_LABEL;
    case TYPE_CODE_METADATA: return TYPE_METADATA;
    case TYPE_CODE_TOKEN: return TYPE_TOKEN;
    case TYPE_CODE_BYTE:
    case TYPE_CODE_INTEGER: return make_integer_type(first, failure, 0);
    case TYPE_CODE_POINTER: return pointer_type(known_space(first));
    case TYPE_CODE_TYPED_POINTER: return pointer_type(known_space(take_optional(stream)));
    case TYPE_CODE_ARRAY: return make_array_type(module, take_type(index, stream), first, failure, 0);
    case TYPE_CODE_VECTOR:
        if (operand_at(stream, 2))
            fail(failure, 0, "amdgcn has no scalable vectors");
        return make_vector_type(take_type(index, stream), first, failure, 0);
    case TYPE_CODE_STRUCT:
    case TYPE_CODE_NAMED_STRUCT:
        return make_struct_type(module, take_types(index, stream, rest), rest, first, failure, 0);
    default: return TYPE_OPAQUE;
    }
}

void read_type_block(const Module *module, BitcodeIndex *index, Stream *stream)
{
    bool names_barrier = false;
    while (next_record(stream)) {
        if (stream->code == TYPE_CODE_COUNT)
            VECTOR_RESERVE(stream->arena, &index->types, MINIMUM(operand_at(stream, 0), UINT16_MAX));
        else if (stream->code == TYPE_CODE_FUNCTION)
            VECTOR_PUSH(stream->arena, &index->types, read_function_type(index, stream));
        else if (stream->code == TYPE_CODE_NAME)
            names_barrier = operand_at(stream, 0) == 'a' &&
                            string_is(take_string(stream, operands_left(stream)), "amdgcn.named.barrier");
        else if (stream->code == TYPE_CODE_OF_TARGET && names_barrier)
            VECTOR_PUSH(stream->arena, &index->types, (TypeEntry){.type = TYPE_NAMED_BARRIER});
        else
            VECTOR_PUSH(stream->arena, &index->types, (TypeEntry){.type = read_type(module, index, stream)});
    }
}

uint32_t decode_alignment(const Stream *stream, uint64_t encoded)
{
    return encoded ? checked_alignment(encoded < 64 ? UINT64_C(1) << (encoded - 1) : 0, stream->arena->failure, 0) : 0;
}

unsigned take_range(Stream *stream, uint64_t width)
{
    if (width <= 64) {
        uint64_t low = take_signed(stream);
        return range_bits((unsigned)width, low, take_signed(stream));
    }
    uint64_t lengths = take(stream);
    for (uint64_t words = (lengths & UINT32_MAX) + (lengths >> 32); words; words--)
        take(stream);
    return 0;
}

static String take_terminated_string(Stream *stream)
{
    uint32_t length = 0;
    while (operand_at(stream, stream->taken + length))
        length++;
    String string = take_string(stream, length);
    take(stream);
    return string;
}

typedef enum {
    FORM_WORD,
    FORM_NUMBER,
    FORM_KEY = 3,
    FORM_KEY_AND_VALUE,
    FORM_NO_TYPE,
    FORM_TYPE,
    FORM_RANGE,
    FORM_RANGES
} AttributeForm;

static uint64_t take_attribute_value(const BitcodeIndex *index, Stream *stream, uint64_t form)
{
    switch (form) {
    case FORM_WORD:
    case FORM_NO_TYPE: return 0;
    case FORM_NUMBER: return take(stream);
    case FORM_TYPE: return take_type(index, stream);
    case FORM_RANGE: return take_range(stream, take(stream));
    case FORM_RANGES:
        for (uint64_t count = take(stream), width = take(stream); count; count--)
            take_range(stream, width);
        return 0;
    default: refuse_damaged(stream, "an attribute has an unknown form");
    }
}

static bool takes_type(uint64_t code)
{
    return code == ATTRIBUTE_BY_VALUE || code == ATTRIBUTE_BY_REFERENCE || code == ATTRIBUTE_STRUCT_RETURN ||
           code == ATTRIBUTE_ELEMENT_TYPE;
}

static void read_attribute(const BitcodeIndex *index, Stream *stream, AttributeSet *set, Parameter *parameter)
{
    uint64_t form = take(stream);
    if (form == FORM_KEY || form == FORM_KEY_AND_VALUE) {
        String key = take_terminated_string(stream),
               value = form == FORM_KEY ? STRING("") : take_terminated_string(stream);
        apply_string_attribute(set, key, value, stream->arena->failure, 0);
        return;
    }
    uint64_t code = take(stream), value = take_attribute_value(index, stream, form);
    check_attribute(code, stream->arena->failure, 0);
    if (takes_type(code) && form != FORM_TYPE)
        value = TYPE_VOID;
    if (set)
        apply_function_attribute(set, code, value);
    else
        apply_parameter_attribute(parameter, code, value);
}

void read_attribute_groups(const BitcodeIndex *index, AttributeGroups *groups, Stream *stream)
{
    while (next_record(stream)) {
        uint64_t number = take(stream);
        AttributeGroup group = {.slot = (uint32_t)take(stream)};
        AttributeSet *set = group.slot == FUNCTION_SLOT ? NEW_ZEROS(stream->arena, AttributeSet, 1) : NULL;
        while (operands_left(stream))
            read_attribute(index, stream, set, &group.parameter);
        group.set = set;
        VECTOR_PUSH(stream->arena, &groups->groups, group);
        *integer_map_slot(stream->arena, &groups->places, number) = groups->groups.count;
    }
}

void read_attribute_lists(BitcodeIndex *index, const AttributeGroups *groups, Stream *stream)
{
    while (next_record(stream)) {
        AttributeList list = {0};
        VECTOR_RESERVE(stream->arena, &list, operands_left(stream));
        while (operands_left(stream)) {
            uint32_t place = integer_map_get(&groups->places, take(stream));
            if (!place)
                refuse_damaged(stream, "a group of attributes is not defined");
            list.items[list.count++] = &groups->groups.items[place - 1];
        }
        VECTOR_PUSH(stream->arena, &index->attribute_lists, list);
    }
}

const AttributeSet *apply_attribute_list(const BitcodeIndex *index, const Stream *stream, uint64_t list,
                                         Signature *signature)
{
    static const AttributeSet empty;
    const AttributeSet *set = &empty;
    if (list > index->attribute_lists.count)
        refuse_damaged(stream, "a list of attributes is not defined");
    if (!list)
        return set;
    FOR_EACH (entry, &index->attribute_lists.items[list - 1]) {
        const AttributeGroup *group = *entry;
        if (group->set) {
            set = group->set;
        } else if (group->slot <= signature->parameter_count) {
            Parameter *parameter = group->slot ? &signature->parameters[group->slot - 1] : &signature->result;
            Type type = parameter->type;
            *parameter = group->parameter;
            parameter->type = type;
        }
    }
    return set;
}
