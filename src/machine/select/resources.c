/* Accesses through buffer and image resources. Resources, samplers and scalar offsets are uniform by now. */
#include "lower/memory_opcodes.h"
#include "machine/select/arithmetic.h"
#include "machine/select/intrinsics.h"
#include "machine/select/memory.h"

static const uint32_t POLICY_VOLATILE = UINT32_C(1) << 31;

/* By whether values have 16 bits, and by their number. The first is the one in the intrinsic's row. */
#define FORMATTED(name)                                                                              \
    {                                                                                                \
        {name##_FORMAT_X, name##_FORMAT_XY, name##_FORMAT_XYZ, name##_FORMAT_XYZW},                  \
        {                                                                                            \
            name##_D16_FORMAT_X, name##_D16_FORMAT_XY, name##_D16_FORMAT_XYZ, name##_D16_FORMAT_XYZW \
        }                                                                                            \
    }
static const uint16_t formatted_opcodes[][2][4] = {FORMATTED(BUFFER_LOAD), FORMATTED(BUFFER_STORE),
                                                   FORMATTED(TBUFFER_LOAD), FORMATTED(TBUFFER_STORE)};

static Opcode buffer_opcode(const Selector *selector, Value call, Opcode usual)
{
    Type type = source_type(selector, call);
    unsigned flags = describe(usual)->flags, lanes = MAXIMUM(vector_lanes(type), 1);
    if (lettered(selector, call, 'm'))
        return lds_filling_load(selector, call, true);
    if (flags & LOADS && flags & STORES)
        return atomic_for_type(usual, type);
    bool is_narrow = element_bits(type) == 16;
    for (unsigned i = 0; i < COUNT_OF(formatted_opcodes); i++)
        if (formatted_opcodes[i][0][0] == usual)
            return lanes > 4 || (!is_narrow && element_bits(type) != 32) ? OPCODE_NONE
                                                                         : formatted_opcodes[i][is_narrow][lanes - 1];
    unsigned bytes = type_bits(type) / 8;
    if (bytes == 12 && !is_legal_access(selector->target, SPACE_GLOBAL, bytes, 4))
        return flags & STORES ? OPCODE_NONE : BUFFER_LOAD_B128;
    return type_bits(type) % 8 ? OPCODE_NONE : transfer_opcode(FORMAT_BUFFER, flags & STORES, bytes, false);
}

/* Returns the part of the offset that needs a register, if any. */
static Operand split_buffer_offset(Selector *selector, Instruction *access, Value offset)
{
    enum { LARGEST_IMMEDIATE = 0xfff };
    SplitAddress split = split_address(selector, offset);
    bool may_wrap = target_has(selector->target, FEATURE_UNWRAPPED_BUFFER_OFFSETS) && !(split.flags & NO_UNSIGNED_WRAP);
    if (split.offset < 0 || split.offset > INT32_MAX || may_wrap || access->control.memory.to_lds)
        return is_value(part(selector, offset, 0), 0) ? (Operand){0} : value_in(selector, OPERAND_VGPR, offset);
    bool fits = offset_fits(selector->target, access->opcode, split.offset);
    if (!fits && split.base)
        return value_in(selector, OPERAND_VGPR, offset);
    access->offset = (int32_t)(fits ? split.offset : split.offset & LARGEST_IMMEDIATE);
    if (split.base)
        return value_in(selector, OPERAND_VGPR, split.base);
    return fits ? (Operand){0} : constant_operand((uint32_t)(split.offset - access->offset));
}

static void set_buffer_address(Selector *selector, Instruction *access, Value call)
{
    Operand address[2], offset = split_buffer_offset(selector, access, lettered(selector, call, 'o'));
    unsigned count = 0;
    if ((access->control.memory.has_index = lettered(selector, call, 'i') != 0))
        address[count++] = part(selector, lettered(selector, call, 'i'), 0);
    if ((access->control.memory.has_offset = offset.kind != OPERAND_NONE))
        address[count++] = offset;
    if (count)
        access->sources[SOURCE_ADDRESS] = in_registers(selector, OPERAND_VGPR, address, count);
    access->sources[SOURCE_SCALAR] =
        buffer_scalar_offset(selector->target, first_lane(selector, lettered(selector, call, 's')));
    access->sources[SOURCE_RESOURCE] = first_lane(selector, lettered(selector, call, 'r'));
}

static void emit_with_policy(Selector *selector, Instruction *access, Value call)
{
    uint32_t policy = constant_argument(selector, lettered(selector, call, 'P'));
    unsigned flags = describe(access->opcode)->flags;
    bool is_atomic = flags & LOADS && flags & STORES;
    MemoryAccess manner = {.space = SPACE_GLOBAL, .is_volatile = policy & POLICY_VOLATILE && !is_atomic};
    AccessKind kind = flags & STORES ? ACCESS_STORE : ACCESS_LOAD;
    access->marks |= alias_marks(node_at(selector->function, call));
    if (manner.is_volatile)
        begin_access(selector, access, manner, kind);
    if (manner.is_volatile || (properties_of(node_at(selector->function, call)) & WRITES_MEMORY && flags & LOADS))
        access->marks |= MARK_ORDERED;
    access->control.memory.cache |= cache_policy(selector->target, policy) & ~(is_atomic ? CACHE_GLC : 0u);
    access->source_count = MAXIMUM(access->source_count, describe(access->opcode)->source_count);
    emit(selector, access);
    if (manner.is_volatile)
        end_access(selector, manner, kind);
}

static void begin_filling_lds(Selector *selector, Instruction *access, Value call)
{
    access->offset = (int32_t)constant_argument(selector, lettered(selector, call, 'O'));
    if (!(form_of(selector->target, access->opcode)->properties & FORM_TO_LDS) ||
        !offset_fits(selector->target, access->opcode, access->offset))
        refuse_intrinsic(selector, call, "");
    set_m0(selector, first_lane(selector, lettered(selector, call, 'm')));
    access->control.memory.is_marked_copy = is_marked_copy(selector, call);
    access->sources[SOURCE_RESOURCE + 1] = physical_operand(REGISTER_M0, 1);
    access->source_count = SOURCE_RESOURCE + 2;
}

/* A texel that is not resident leaves the registers as they were, so they start as zeros. */
static void ask_for_status(Selector *selector, Instruction *load, unsigned size)
{
    Operand zeros[MOST_PARTS];
    for (unsigned i = 0; i < size; i++)
        zeros[i] = constant_operand(0);
    load->control.memory.texture_fail = true;
    load->sources[SOURCE_RESOURCE + 1] = in_registers(selector, OPERAND_VGPR, zeros, size);
    load->tied = load->source_count = SOURCE_RESOURCE + 2;
}

/* How many values of 16 bits the access has, if each takes a register of its own; otherwise 0. */
static unsigned count_unpacked(const Selector *selector, const Instruction *access, Type type)
{
    const Description *description = describe(access->opcode);
    const OperandDescription *data =
        description->flags & STORES ? &description->sources[SOURCE_DATA] : description->definitions;
    return data->usual_size && !target_has(selector->target, FEATURE_PACKED_D16) ? vector_lanes(type) : 0;
}

static Operand unpack_halves(Selector *selector, Value data, unsigned count)
{
    Operand parts[4];
    for (unsigned i = 0; i < count; i++) {
        parts[i] = part(selector, data, i / 2);
        if (i % 2 && !is_undefined(parts[i]))
            parts[i] = with_immediate(selector, IR_LSHR, parts[i], 16);
    }
    return in_registers(selector, OPERAND_VGPR, parts, count);
}

/* A word of status may follow the halves. */
static void define_packed(Selector *selector, Value value, Operand result, unsigned halves)
{
    Operand parts[MOST_PARTS];
    unsigned size = 0;
    for (unsigned i = 0; i < result.size; i++) {
        Operand word = word_of(selector, result, i);
        if (i < halves && i % 2)
            parts[size - 1] =
                integer_operation(selector, IR_OR, with_immediate(selector, IR_AND, parts[size - 1], 0xffff),
                                  with_immediate(selector, IR_SHL, word, 16));
        else
            parts[size++] = word;
    }
    define_parts(selector, value, parts, MINIMUM(size, size_of(selector, value)));
}

void select_buffer_access(Selector *selector, Value value)
{
    const Node *node = node_at(selector->function, value);
    Value data = lettered(selector, value, 'd'), expected = lettered(selector, value, 'x'),
          format = lettered(selector, value, 'F');
    Type type = source_type(selector, value);
    Instruction access = {.opcode = buffer_opcode(selector, value, intrinsic_forms[node->immediate].opcode)};
    access.control.memory.to_lds = lettered(selector, value, 'm') != 0;
    unsigned size = data && !node->uses && !must_return(selector->target, access.opcode) ? 0 : size_of(selector, value);
    if (!has_opcode(selector->target, access.opcode) ||
        (size && form_of(selector->target, access.opcode)->properties & FORM_NO_RETURN))
        refuse_intrinsic(selector, value, " of this type");
    set_buffer_address(selector, &access, value);
    unsigned halves = count_unpacked(selector, &access, type);
    if (expected)
        access.sources[SOURCE_DATA] = exchange_data(selector, data, expected);
    else if (data && halves)
        access.sources[SOURCE_DATA] = unpack_halves(selector, data, halves);
    else if (data && intrinsic_forms[node->immediate].opcode == BUFFER_STORE_B32)
        set_store_data(selector, &access, data, type_bits(type) / 8);
    else if (data)
        access.sources[SOURCE_DATA] = value_in(selector, OPERAND_VGPR, data);
    if (format)
        access.control.memory.format = constant_argument(selector, format);
    if (access.control.memory.to_lds)
        begin_filling_lds(selector, &access, value);
    /* A struct's second member tells whether the texel was resident. */
    bool has_status = size > register_count(type);
    size += size ? halves / 2 : 0;
    if (has_status)
        ask_for_status(selector, &access, size);
    Operand result = add_result(selector, &access, access.opcode == BUFFER_LOAD_B128 && size ? MAXIMUM(size, 4) : size);
    emit_with_policy(selector, &access, value);
    define_packed(selector, value, result, halves);
    if (access.control.memory.to_lds)
        restore_m0(selector);
}

/* A fat pointer is an offset, and then a resource. */
void select_fat_pointer_load_to_lds(Selector *selector, Value value)
{
    Operand pointer[MOST_PARTS];
    Instruction load = {.opcode = lds_filling_load(selector, value, true),
                        .control.memory = {.to_lds = true, .has_offset = true}};
    if (get_parts(selector, lettered(selector, value, 'a'), pointer) != 5)
        refuse_intrinsic(selector, value, " from this address space");
    for (unsigned i = 1; i < 5; i++)
        if (is_vector_register(pointer[i]) && node_at(selector->function, lettered(selector, value, 'a'))->is_divergent)
            refuse_intrinsic(selector, value, " from a buffer that may differ between lanes");
    load.sources[SOURCE_ADDRESS] = pointer[0];
    load.sources[SOURCE_SCALAR] = constant_operand(0);
    load.sources[SOURCE_RESOURCE] = in_registers(selector, OPERAND_SGPR, pointer + 1, 4);
    begin_filling_lds(selector, &load, value);
    emit_with_policy(selector, &load, value);
    restore_m0(selector);
}

static Opcode constant_buffer_opcode(const Selector *selector, Value call, unsigned most_words)
{
    unsigned bits = type_bits(source_type(selector, call));
    bool is_uniform = !node_at(selector->function, lettered(selector, call, 'v'))->is_divergent;
    if (bits == 8 || bits == 16) {
        Opcode scalar = bits == 8 ? S_BUFFER_LOAD_U8 : S_BUFFER_LOAD_U16;
        return is_uniform && has_opcode(selector->target, scalar)
                   ? scalar
                   : transfer_opcode(FORMAT_BUFFER, false, bits / 8, false);
    }
    if (bits % 32)
        refuse_intrinsic(selector, call, " of this type");
    return is_uniform
               ? widest_scalar_load(selector->target, true, most_words)
               : transfer_opcode(FORMAT_BUFFER, false, 4 * (most_words == 3 ? 2 : MINIMUM(most_words, 4)), false);
}

static Operand load_buffer_words(Selector *selector, Value call, unsigned first, unsigned most)
{
    Value offset = lettered(selector, call, 'v');
    SplitAddress split = split_address(selector, offset);
    Instruction load = {.opcode = constant_buffer_opcode(selector, call, most),
                        .marks = MARK_INVARIANT,
                        .source_count = SOURCE_RESOURCE + 1};
    load.control.memory.cache =
        cache_policy(selector->target, constant_argument(selector, lettered(selector, call, 'P')));
    Operand resource = first_lane(selector, lettered(selector, call, 'r'));
    if (describe(load.opcode)->format == FORMAT_BUFFER) {
        load.sources[SOURCE_ADDRESS] = part(selector, offset, 0);
        load.sources[SOURCE_SCALAR] = buffer_scalar_offset(selector->target, constant_operand(0));
        load.sources[SOURCE_RESOURCE] = resource;
        load.control.memory.has_offset = true;
        load.offset = 4 * (int32_t)first;
        return emit_with_results(selector, &load);
    }
    load.sources[0] = resource;
    if (!split.base && offset_fits(selector->target, load.opcode, split.offset + 4 * first))
        load.offset = (int32_t)(split.offset + 4 * first);
    else
        load.sources[1] =
            in_registers(selector, OPERAND_SGPR,
                         OPERANDS(with_immediate(selector, IR_ADD, first_lane(selector, offset), 4 * first)));
    return emit_scalar_load(selector, &load);
}

void select_scalar_buffer_load(Selector *selector, Value value)
{
    Operand parts[MOST_PARTS];
    unsigned size = size_of(selector, value);
    for (unsigned done = 0; done < size;) {
        Operand words = load_buffer_words(selector, value, done, size - done);
        for (unsigned i = 0; i < words.size; i++)
            parts[done++] = word_of(selector, words, i);
    }
    define_parts(selector, value, parts, size);
}

/* The name ends in it. Before gfx10 an instruction says only whether there are layers. */
static void set_dimension(const Selector *selector, Instruction *access, Intrinsic intrinsic)
{
    static const char names[][12] = {"1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa"};
    enum { CUBE = 3, MULTISAMPLED_2D = 6 };
    unsigned dimension = 0;
    while (strcmp(names[dimension], strrchr(intrinsic_name(intrinsic), '.') + 1) != 0)
        dimension++;
    if (target_has(selector->target, FEATURE_IMAGE_DIMENSION_FIELD))
        access->control.image.dimension = dimension;
    else
        access->control.image.is_array = dimension >= CUBE && dimension != MULTISAMPLED_2D;
}

static Operand image_address(Selector *selector, Value call, const char *letters)
{
    Operand parts[MOST_PARTS];
    unsigned count = 0;
    for (unsigned i = 0; letters[i]; i++)
        if (letters[i] == 'a')
            parts[count++] = part(selector, input_of(selector, call, i), 0);
    return in_registers(selector, OPERAND_VGPR, parts, count);
}

/* The last argument but one asks for a word of status. */
static Instruction begin_image_access(Selector *selector, Value call)
{
    Intrinsic intrinsic = node_at(selector->function, call)->immediate;
    const IntrinsicForm *form = &intrinsic_forms[intrinsic];
    unsigned last = (unsigned)strlen(form->arguments) - 1;
    Value sampler = lettered(selector, call, 'p');
    Instruction access = {.opcode = form->opcode};
    require_instruction(selector, call, form->opcode);
    if (form->opcode == IMAGE_SAMPLE && selector->function->signature->convention == CONVENTION_PIXEL_SHADER)
        refuse_intrinsic(selector, call, " with a pixel shader's implicit derivatives");
    if (constant_argument(selector, input_of(selector, call, last - 1)) ||
        size_of(selector, lettered(selector, call, 'r')) != 8)
        refuse_intrinsic(selector, call, " with a texture-fail status or a short resource");
    set_dimension(selector, &access, intrinsic);
    access.control.image.unnormalised = sampler ? constant_argument(selector, input_of(selector, call, last - 2))
                                                : !target_has(selector->target, FEATURE_UNSAMPLED_IMAGE_ENCODING);
    access.sources[SOURCE_ADDRESS] = image_address(selector, call, form->arguments);
    access.sources[SOURCE_RESOURCE] = first_lane(selector, lettered(selector, call, 'r'));
    if (sampler)
        access.sources[SOURCE_SCALAR] = first_lane(selector, sampler);
    return access;
}

/* Its mask has a bit for each register of data. */
static void select_image_atomic(Selector *selector, Value value, Instruction *atomic)
{
    Value data = lettered(selector, value, 'd'), expected = lettered(selector, value, 'x');
    unsigned size = size_of(selector, value);
    if (size > 2)
        refuse_intrinsic(selector, value, " of this type");
    atomic->control.image.mask = (unsigned)low_mask(expected ? 2 * size : size);
    atomic->sources[SOURCE_DATA] =
        expected ? exchange_data(selector, data, expected) : value_in(selector, OPERAND_VGPR, data);
    define(selector, value, add_result(selector, atomic, node_at(selector->function, value)->uses ? size : 0));
    emit_with_policy(selector, atomic, value);
}

void select_image_access(Selector *selector, Value value)
{
    Instruction access = begin_image_access(selector, value);
    const Description *description = describe(access.opcode);
    if (description->flags & LOADS && description->flags & STORES) {
        select_image_atomic(selector, value, &access);
        return;
    }
    access.control.image.mask = constant_argument(selector, lettered(selector, value, 'K'));
    access.control.image.data16 = element_bits(source_type(selector, value)) == 16;
    if (access.control.image.data16 && !target_has(selector->target, FEATURE_PACKED_D16))
        refuse_intrinsic(selector, value, " with 16-bit data");
    Value data = lettered(selector, value, 'd');
    Operand parts[MOST_PARTS];
    unsigned given = data ? get_parts(selector, data, parts) : size_of(selector, value);
    unsigned size =
        operand_size(selector->target, &access, data ? &description->sources[SOURCE_DATA] : description->definitions);
    Operand result = add_result(selector, &access, data ? 0 : size);
    for (unsigned i = data ? given : 0; i < MAXIMUM(size, given); i++)
        parts[i] = i < result.size ? word_of(selector, result, i) : undefined_operand(OPERAND_SGPR, 1);
    if (data)
        access.sources[SOURCE_DATA] = in_registers(selector, OPERAND_VGPR, parts, size);
    emit_with_policy(selector, &access, value);
    define_parts(selector, value, parts, given);
}
