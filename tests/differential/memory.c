/* The interpreter's memory, which knows which of its bytes are known. */
#include "interpreter.h"

static const Type float_formats[] = {TYPE_F16, TYPE_BF16, TYPE_F32, TYPE_F64};
enum { FORMAT_SHIFT = 3 };

Element add_object(Interpreter *interpreter, uint32_t size, const uint8_t *contents)
{
    Memory object = {contents ? arena_copy(interpreter->arena, contents, size)
                              : NEW_ZEROS(interpreter->arena, uint8_t, size),
                     memset(NEW_ARRAY(interpreter->arena, uint8_t, size), contents ? KNOWN : UNKNOWN, size), size};
    VECTOR_PUSH(interpreter->arena, &interpreter->objects, object);
    return (Element){(Bits)(interpreter->objects.count - 1) << OFFSET_BITS, KNOWN};
}

void fill_output(uint8_t *output, const uint8_t *input)
{
    for (uint32_t offset = 0; offset < OUTPUT_BYTES; offset += SLAB_BYTES)
        memcpy(output + offset, input + offset / SLAB_BYTES * 16, SLAB_BYTES);
}

void load_elements(const Memory *memory, uint32_t offset, Type type, Element *elements)
{
    unsigned size = element_bits(type) / 8;
    for (unsigned i = 0; i < MAXIMUM(vector_lanes(type), 1); i++, offset += size) {
        elements[i] = (Element){0, KNOWN};
        memcpy(&elements[i].bits, memory->bytes + offset, size);
        for (unsigned byte = 0; byte < size; byte++)
            if (memory->knowledge[offset + byte] != KNOWN)
                elements[i].knowledge = UNKNOWN;
    }
}

static void store_elements(const Memory *memory, uint32_t offset, Type type, const Element *elements)
{
    unsigned size = element_bits(type) / 8;
    for (unsigned i = 0; i < MAXIMUM(vector_lanes(type), 1); i++, offset += size) {
        Knowledge knowledge = elements[i].knowledge;
        memcpy(memory->bytes + offset, &elements[i].bits, size);
        memset(memory->knowledge + offset, knowledge > UNKNOWN ? CONTINUES : knowledge, size);
        for (unsigned format = 0; format < COUNT_OF(float_formats) && knowledge > UNKNOWN; format++)
            if (float_formats[format] == element_type(type))
                memory->knowledge[offset] = (uint8_t)(knowledge | format << FORMAT_SHIFT);
    }
}

static bool may_be_right(const Memory *expected, const uint8_t *bytes, uint32_t offset)
{
    Knowledge knowledge = expected->knowledge[offset] % (1 << FORMAT_SHIFT);
    if (knowledge != SOME_NAN && knowledge != SOME_ZERO)
        return knowledge != KNOWN || bytes[offset] == expected->bytes[offset];
    Type type = float_formats[expected->knowledge[offset] >> FORMAT_SHIFT];
    uint64_t bits = 0;
    for (unsigned i = 1; i < type_bits(type) / 8; i++)
        if (offset + i == expected->size || expected->knowledge[offset + i] != CONTINUES)
            return true;
    memcpy(&bits, bytes + offset, type_bits(type) / 8);
    double value = float_value(type, bits);
    return knowledge == SOME_NAN ? value != value : value == 0;
}

uint32_t find_difference(const Memory *expected, const uint8_t *bytes)
{
    enum { CHUNK = 64, WIDEST_FLOAT = 8 };
    for (uint32_t start = 0; start < expected->size; start += CHUNK) {
        if (!memcmp(expected->bytes + start, bytes + start, CHUNK))
            continue;
        for (uint32_t offset = MAXIMUM(start, WIDEST_FLOAT) - WIDEST_FLOAT; offset < start + CHUNK; offset++)
            if (!may_be_right(expected, bytes, offset))
                return offset;
    }
    return expected->size;
}

typedef struct {
    const Memory *memory;
    uint32_t offset;
} Place;

static Place find_place(const Frame *frame, uint32_t index, uint64_t item, uint64_t size, uint64_t alignment)
{
    Bits pointer = known_operand(frame, index, item), object = pointer >> OFFSET_BITS;
    uint32_t offset = (uint32_t)(pointer & bits_mask(OFFSET_BITS));
    if (object >= frame->interpreter->objects.count || size + offset > frame->interpreter->objects.items[object].size ||
        offset % alignment)
        reject_program(frame, "an access is out of bounds or misaligned");
    return (Place){&frame->interpreter->objects.items[object], offset};
}

Element copy_object(const Frame *frame, uint32_t index, uint64_t item, uint32_t size)
{
    Place from = find_place(frame, index, item, size, 1);
    Memory source = *from.memory;
    Element copy = add_object(frame->interpreter, size, source.bytes + from.offset);
    for (uint32_t i = 0; i < size; i++)
        VECTOR_LAST(&frame->interpreter->objects).knowledge[i] =
            source.knowledge[from.offset + i] == KNOWN ? KNOWN : UNKNOWN;
    return copy;
}

static Element update(const Frame *frame, AtomicOperation variant, Type type, Element old, Element given)
{
    static const uint8_t operations[] = {
        [ATOMIC_ADD] = IR_ADD,          [ATOMIC_SUB] = IR_SUB,
        [ATOMIC_AND] = IR_AND,          [ATOMIC_OR] = IR_OR,
        [ATOMIC_XOR] = IR_XOR,          [ATOMIC_SMAX] = IR_SMAX,
        [ATOMIC_SMIN] = IR_SMIN,        [ATOMIC_UMAX] = IR_UMAX,
        [ATOMIC_UMIN] = IR_UMIN,        [ATOMIC_FADD] = IR_FADD,
        [ATOMIC_FSUB] = IR_FSUB,        [ATOMIC_FMAX] = IR_MAXNUM,
        [ATOMIC_FMIN] = IR_MINNUM,      [ATOMIC_SUB_SATURATE] = IR_USUB_SAT,
        [ATOMIC_FMAXIMUM] = IR_MAXIMUM, [ATOMIC_FMINIMUM] = IR_MINIMUM,
    };
    /* Where a denormal in memory counts as zero, a minimum or maximum may leave it there. */
    if ((variant == ATOMIC_FMIN || variant == ATOMIC_FMAX) &&
        evaluate_step(frame, (NodeHead){IR_CANONICALIZE, 0, type, {0}}, type, &old, 1).knowledge == UNKNOWN)
        return (Element){0, UNKNOWN};
    if (operations[variant])
        return evaluate_step(frame, (NodeHead){operations[variant], 0, type, {0}}, type, (Element[]){old, given}, 2);
    if (variant == ATOMIC_EXCHANGE)
        return given;
    Bits a = old.bits, b = given.bits;
    Bits result = variant == ATOMIC_NAND             ? ~(a & b)
                  : variant == ATOMIC_INCREMENT_WRAP ? (a >= b ? 0 : a + 1)
                  : variant == ATOMIC_DECREMENT_WRAP ? (!a || a > b ? b : a - 1)
                                                     : (a >= b ? a - b : a);
    return (Element){result & bits_mask(type_bits(type)), MAXIMUM(old.knowledge, given.knowledge)};
}

static Element exchange_if_equal(Element old, Element replacement, Element expected)
{
    if (old.knowledge != KNOWN || expected.knowledge != KNOWN)
        return (Element){0, UNKNOWN};
    return old.bits == expected.bits ? replacement : old;
}

/* Atomics take their turns from the lowest item up, as the hardware's lanes do. */
void run_access(const Frame *frame)
{
    const Node *node = node_at(frame->function, frame->value);
    Type type =
        node->operation == IR_STORE ? type_of(frame->function, operand(frame->function, frame->value, 1)) : node->type;
    if (is_aggregate(type) || element_bits(type) % 8 || (vector_lanes(type) && node->operation == IR_ATOMIC))
        reject_program(frame, "the interpreter cannot access this type");
    FOR_EACH_ITEM (item, frame->active) {
        Place place = find_place(frame, 0, item, type_bits(type) / 8, 1u << node->access.alignment_log2);
        if (node->operation == IR_STORE) {
            store_elements(place.memory, place.offset, type, elements_of(operand_register(frame, 1), item));
            continue;
        }
        Element *old = elements_of(register_of(frame, frame->value), item);
        load_elements(place.memory, place.offset, type, old);
        if (node->operation == IR_LOAD)
            continue;
        Element given = *elements_of(operand_register(frame, 1), item);
        Element changed = node->operation == IR_ATOMIC
                              ? update(frame, node->access.variant, type, *old, given)
                              : exchange_if_equal(*old, given, *elements_of(operand_register(frame, 2), item));
        store_elements(place.memory, place.offset, type, &changed);
    }
}

void run_block_move(const Frame *frame)
{
    Intrinsic intrinsic = node_at(frame->function, frame->value)->immediate;
    FOR_EACH_ITEM (item, frame->active) {
        uint32_t size = (uint32_t)known_operand(frame, 2, item);
        Place to = find_place(frame, 0, item, size, (uint64_t)known_operand(frame, 4, item));
        if (intrinsic == INTRINSIC_MEMSET) {
            const Element *byte = elements_of(operand_register(frame, 1), item);
            memset(to.memory->bytes + to.offset, (int)byte->bits, size);
            memset(to.memory->knowledge + to.offset, (int)byte->knowledge, size);
            continue;
        }
        Place from = find_place(frame, 1, item, size, (uint64_t)known_operand(frame, 5, item));
        if (intrinsic == INTRINSIC_MEMCPY && from.memory == to.memory && from.offset < to.offset + size &&
            to.offset < from.offset + size)
            reject_program(frame, "a copy overlaps its source");
        memmove(to.memory->bytes + to.offset, from.memory->bytes + from.offset, size);
        for (uint32_t i = 0; i < size; i++) { /* floats that are partly known may be cut, so they become unknown */
            uint32_t byte = to.offset > from.offset ? size - 1 - i : i;
            to.memory->knowledge[to.offset + byte] =
                from.memory->knowledge[from.offset + byte] == KNOWN ? KNOWN : UNKNOWN;
        }
    }
}
