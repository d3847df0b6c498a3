#include "read/attributes.h"
#include "read/names.h"

enum { LARGEST_WORK_GROUP = 1024, WIDEST_WAVE = 64, HIDDEN_ARGUMENT_BYTES = 256 };

static const AttributeRow attribute_rows[] = {
#define ATTRIBUTE(name, code, treatment) {name, code, treatment},
#include "read/attributes.def"
#undef ATTRIBUTE
};

const AttributeRow *find_attribute(String name)
{
    return FIND_ROW(attribute_rows, name);
}

void check_attribute(uint64_t code, Failure *failure, Location location)
{
    static const uint8_t treatments[] = {
#define ATTRIBUTE(name, code, treatment) [code] = treatment,
#include "read/attributes.def"
#undef ATTRIBUTE
    };
    if (!code || code >= COUNT_OF(treatments))
        fail(failure, location, "attribute number %llu is unknown: the bitcode may be newer than LLVM 23",
             (unsigned long long)code);
    for (size_t i = 0; treatments[code] == REFUSED && i < COUNT_OF(attribute_rows); i++)
        if (attribute_rows[i].code == code)
            fail(failure, location, "the attribute %s is not supported", attribute_rows[i].name);
}

unsigned range_bits(unsigned width, uint64_t low, uint64_t high)
{
    low &= low_mask(width);
    high &= low_mask(width);
    if (width > 64 || low >= high)
        return 0;
    unsigned bits = MAXIMUM(bit_length(high - 1), 1);
    return bits < width ? bits : 0;
}

static unsigned parameter_flags(uint64_t code, uint64_t value)
{
    switch (code) {
    case ATTRIBUTE_BY_VALUE: return PARAMETER_BY_VALUE;
    case ATTRIBUTE_BY_REFERENCE: return PARAMETER_BY_REFERENCE;
    case ATTRIBUTE_STRUCT_RETURN: return PARAMETER_STRUCT_RETURN;
    case ATTRIBUTE_IN_REGISTER: return PARAMETER_IN_REGISTER;
    case ATTRIBUTE_NO_ALIAS: return PARAMETER_NO_ALIAS;
    case ATTRIBUTE_READ_NONE: /* neither read nor written */
    case ATTRIBUTE_READ_ONLY: return PARAMETER_READ_ONLY;
    case ATTRIBUTE_WRITE_ONLY: return PARAMETER_WRITE_ONLY;
    case ATTRIBUTE_SIGN_EXTEND: return PARAMETER_SIGN_EXTEND;
    case ATTRIBUTE_ZERO_EXTEND: return PARAMETER_ZERO_EXTEND;
    case ATTRIBUTE_NO_FLOAT_CLASS:
        return (~value & NAN_CLASSES ? 0 : PARAMETER_NEVER_NAN) |
               (~value & INFINITE_CLASSES ? 0 : PARAMETER_NEVER_INFINITE);
    default: return 0;
    }
}

void apply_parameter_attribute(Parameter *parameter, uint64_t code, uint64_t value)
{
    parameter->flags |= parameter_flags(code, value);
    switch (code) {
    case ATTRIBUTE_ALIGN: parameter->alignment = (uint32_t)MINIMUM(value, UINT32_C(1) << 31); break;
    case ATTRIBUTE_RANGE: parameter->value_bits = (uint16_t)value; break;
    case ATTRIBUTE_BY_VALUE:
    case ATTRIBUTE_BY_REFERENCE:
    case ATTRIBUTE_STRUCT_RETURN:
    case ATTRIBUTE_ELEMENT_TYPE: parameter->pointee = (Type)value; break;
    }
}

static uint8_t denormal_mode(uint64_t kinds)
{
    DenormalKind kind = kinds & DENORMAL_DYNAMIC;
    return kind == DENORMAL_IEEE ? DENORMALS_KEPT : kind == DENORMAL_DYNAMIC ? DENORMALS_UNKNOWN : DENORMALS_FLUSHED;
}

void apply_function_attribute(AttributeSet *set, uint64_t code, uint64_t value)
{
    FloatMode *mode = &set->given.float_mode;
    switch (code) {
    case ATTRIBUTE_ALWAYS_INLINE: set->given.always_inline = true; break;
    case ATTRIBUTE_NO_INLINE: set->given.never_inline = true; break;
    case ATTRIBUTE_CONVERGENT: set->given.is_convergent = true; break;
    case ATTRIBUTE_STRICT_FLOATS: mode->is_strict = true; break;
    case ATTRIBUTE_DENORMALS:
        set->has_denormal_modes = true;
        mode->other_output = denormal_mode(value);
        mode->other_input = denormal_mode(value >> DENORMAL_INPUT_SHIFT);
        mode->f32_output = denormal_mode(value >> DENORMAL_F32_SHIFT);
        mode->f32_input = denormal_mode(value >> (DENORMAL_F32_SHIFT + DENORMAL_INPUT_SHIFT));
        break;
    }
}

typedef enum {
    KEY_UNUSED_INPUT,
    KEY_FLOAT_FLAG,
    KEY_IEEE,
    KEY_DX10_CLAMP,
    KEY_DENORMALS,
    KEY_F32_DENORMALS,
    KEY_PROCESSOR,
    KEY_FEATURES,
    KEY_UNIFORM_WORK_GROUPS,
    KEY_UNSAFE_ATOMICS,
    KEY_DEVICE_INIT,
    KEY_DEVICE_FINI,
    KEY_FORBIDDEN,
    KEY_DISCOURAGED,
    KEY_REFUSED, /* unless its value is 0 */
    /* The rest take numbers. */
    KEY_WORK_GROUP_SIZE,
    KEY_WAVES,
    KEY_SGPRS,
    KEY_VGPRS,
    KEY_AGPRS,
    KEY_CLUSTER_SIZE,
    KEY_WORK_GROUPS,
    KEY_LDS_BYTES,
    KEY_GDS_BYTES,
    KEY_HIDDEN_BYTES,
    KEY_HIGH_ADDRESS_BITS,
} Key;

typedef struct {
    char name[35];
    uint8_t key;
    uint32_t bit;
} KeyRow;

/* LLVM's rules let any other string be ignored. Of those that its back end reads, the rest only tune its passes.
 * As in LLVM 22, "unsafe-fp-math" and "approx-func-fp-math" do nothing: front ends put them on the operations. */
static const KeyRow keys[] = {
    {"amdgpu-32bit-address-high-bits", KEY_HIGH_ADDRESS_BITS, 0},
    {"amdgpu-agpr-alloc", KEY_AGPRS, 0},
    {"amdgpu-cluster-dims", KEY_CLUSTER_SIZE, 0},
    {"amdgpu-dx10-clamp", KEY_DX10_CLAMP, 0},
    {"amdgpu-dynamic-vgpr-block-size", KEY_REFUSED, 0},
    {"amdgpu-flat-work-group-size", KEY_WORK_GROUP_SIZE, 0},
    {"amdgpu-gds-size", KEY_GDS_BYTES, 0},
    {"amdgpu-hidden-argument", KEY_REFUSED, 0},
    {"amdgpu-ieee", KEY_IEEE, 0},
    {"amdgpu-implicitarg-num-bytes", KEY_HIDDEN_BYTES, 0},
    {"amdgpu-lds-size", KEY_LDS_BYTES, 0},
    {"amdgpu-max-num-workgroups", KEY_WORK_GROUPS, 0},
    {"amdgpu-no-completion-action", KEY_UNUSED_INPUT, UNUSED_COMPLETION_ACTION},
    {"amdgpu-no-default-queue", KEY_UNUSED_INPUT, UNUSED_DEFAULT_QUEUE},
    {"amdgpu-no-dispatch-id", KEY_UNUSED_INPUT, UNUSED_DISPATCH_ID},
    {"amdgpu-no-dispatch-ptr", KEY_UNUSED_INPUT, UNUSED_DISPATCH_POINTER},
    {"amdgpu-no-flat-scratch-init", KEY_UNUSED_INPUT, UNUSED_FLAT_SCRATCH_INIT},
    {"amdgpu-no-heap-ptr", KEY_UNUSED_INPUT, UNUSED_HEAP_POINTER},
    {"amdgpu-no-hostcall-ptr", KEY_UNUSED_INPUT, UNUSED_HOSTCALL_POINTER},
    {"amdgpu-no-implicitarg-ptr", KEY_UNUSED_INPUT, UNUSED_HIDDEN_ARGUMENTS},
    {"amdgpu-no-lds-kernel-id", KEY_UNUSED_INPUT, UNUSED_LDS_KERNEL_ID},
    {"amdgpu-no-multigrid-sync-arg", KEY_UNUSED_INPUT, UNUSED_MULTIGRID_SYNC},
    {"amdgpu-no-queue-ptr", KEY_UNUSED_INPUT, UNUSED_QUEUE_POINTER},
    {"amdgpu-no-workgroup-id-x", KEY_UNUSED_INPUT, UNUSED_GROUP_ID_X},
    {"amdgpu-no-workgroup-id-y", KEY_UNUSED_INPUT, UNUSED_GROUP_ID_X << 1},
    {"amdgpu-no-workgroup-id-z", KEY_UNUSED_INPUT, UNUSED_GROUP_ID_X << 2},
    {"amdgpu-no-workitem-id-x", KEY_UNUSED_INPUT, UNUSED_ITEM_ID_X},
    {"amdgpu-no-workitem-id-y", KEY_UNUSED_INPUT, UNUSED_ITEM_ID_X << 1},
    {"amdgpu-no-workitem-id-z", KEY_UNUSED_INPUT, UNUSED_ITEM_ID_X << 2},
    {"amdgpu-num-sgpr", KEY_SGPRS, 0},
    {"amdgpu-num-vgpr", KEY_VGPRS, 0},
    {"amdgpu-ps-wqm-outputs", KEY_REFUSED, 0},
    {"amdgpu-unsafe-fp-atomics", KEY_UNSAFE_ATOMICS, 0},
    {"amdgpu-waves-per-eu", KEY_WAVES, 0},
    {"denormal-fp-math", KEY_DENORMALS, 0},
    {"denormal-fp-math-f32", KEY_F32_DENORMALS, 0},
    {"device-fini", KEY_DEVICE_FINI, 0},
    {"device-init", KEY_DEVICE_INIT, 0},
    {"dontcall-error", KEY_FORBIDDEN, 0},
    {"dontcall-warn", KEY_DISCOURAGED, 0},
    {"no-infs-fp-math", KEY_FLOAT_FLAG, NO_INFINITIES},
    {"no-nans-fp-math", KEY_FLOAT_FLAG, NO_NANS},
    {"no-signed-zeros-fp-math", KEY_FLOAT_FLAG, NO_SIGNED_ZEROS},
    {"target-cpu", KEY_PROCESSOR, 0},
    {"target-features", KEY_FEATURES, 0},
    {"uniform-work-group-size", KEY_UNIFORM_WORK_GROUPS, 0},
};

static bool cut_number(String *text, uint32_t *number)
{
    while (cut_prefix(text, STRING(" "))) {
    }
    unsigned base = cut_prefix(text, STRING("0x")) ? 16 : 10;
    uint64_t total = 0;
    size_t length = 0;
    for (; length < text->length && total <= UINT32_MAX && digit_value(text->bytes[length]) < base; length++)
        total = total * base + digit_value(text->bytes[length]);
    *text = (String){text->bytes + length, text->length - length};
    while (cut_prefix(text, STRING(" "))) {
    }
    *number = (uint32_t)total;
    return length && total <= UINT32_MAX;
}

/* How many there are, or 0 if the text is no such list. */
static unsigned read_numbers(String text, uint32_t numbers[3])
{
    unsigned count = 0;
    do {
        if (count == 3 || !cut_number(&text, &numbers[count++]))
            return 0;
    } while (cut_prefix(&text, STRING(",")));
    return text.length ? 0 : count;
}

static uint16_t capped(uint32_t number)
{
    return (uint16_t)MINIMUM(number, UINT16_MAX);
}

static void apply_numbers(AttributeSet *set, Key key, const uint32_t numbers[3], unsigned count)
{
    FunctionAttributes *given = &set->given;
    switch (key) {
    case KEY_WORK_GROUP_SIZE:
        given->smallest_work_group = capped(numbers[0]);
        given->largest_work_group = capped(numbers[1]);
        break;
    case KEY_WAVES:
        given->fewest_waves = capped(numbers[0]);
        given->most_waves = capped(numbers[1]);
        break;
    case KEY_SGPRS: given->most_sgprs = capped(numbers[0]); break;
    case KEY_VGPRS: given->most_vgprs = capped(numbers[0]); break;
    case KEY_AGPRS:
        given->limits_agprs = true;
        given->most_agprs = count > 1 ? capped(numbers[1]) : UINT16_MAX;
        break;
    case KEY_CLUSTER_SIZE:
        for (unsigned i = 0; i < 3; i++)
            given->cluster_size[i] = numbers[i] < LARGEST_WORK_GROUP ? (uint16_t)numbers[i] : 0;
        break;
    case KEY_WORK_GROUPS: memcpy(given->most_work_groups, numbers, sizeof given->most_work_groups); break;
    case KEY_LDS_BYTES: given->least_lds_bytes = numbers[0]; break;
    case KEY_GDS_BYTES: given->gds_bytes = numbers[0]; break;
    case KEY_HIDDEN_BYTES:
        set->has_hidden_argument_bytes = true;
        given->hidden_argument_bytes = numbers[0];
        break;
    default: given->high_address_bits = numbers[0];
    }
}

void apply_string_attribute(AttributeSet *set, String key, String value, Failure *failure, Location location)
{
    const KeyRow *row = FIND_ROW(keys, key);
    if (row && row->key == KEY_REFUSED && !string_is(value, "0"))
        fail(failure, location, "the attribute \"%s\" is not supported", row->name);
    if (!row || row->key == KEY_REFUSED || !set)
        return;
    bool is_true = string_is(value, "true");
    switch (row->key) {
    case KEY_UNUSED_INPUT: set->given.unused_inputs |= row->bit; return;
    case KEY_FLOAT_FLAG: set->float_flags |= is_true ? row->bit : 0; return;
    case KEY_IEEE: set->ieee = value; return;
    case KEY_DX10_CLAMP: set->dx10_clamp = value; return;
    case KEY_DENORMALS: set->denormals = value; return;
    case KEY_F32_DENORMALS: set->f32_denormals = value; return;
    case KEY_PROCESSOR: set->given.processor = value; return;
    case KEY_FEATURES: set->given.features = value; return;
    case KEY_UNIFORM_WORK_GROUPS: set->given.uniform_work_groups = is_true || !value.length; return;
    case KEY_UNSAFE_ATOMICS: set->has_unsafe_atomics = is_true; return;
    case KEY_DEVICE_INIT: set->given.is_device_init = true; return;
    case KEY_DEVICE_FINI: set->given.is_device_fini = true; return;
    case KEY_FORBIDDEN:
    case KEY_DISCOURAGED:
        *(row->key == KEY_FORBIDDEN ? &set->given.is_forbidden : &set->given.is_discouraged) = true;
        set->given.objection = value;
        return;
    }
    uint32_t numbers[3] = {0};
    unsigned count = read_numbers(value, numbers);
    if (!count)
        fail(failure, location, "the attribute \"%s\" takes numbers, not \"%.*s\"", row->name, STRING_ARGUMENT(value));
    apply_numbers(set, row->key, numbers, count);
}

static uint8_t cut_denormal_mode(String *text)
{
    if (cut_prefix(text, STRING("preserve-sign")) || cut_prefix(text, STRING("positive-zero")))
        return DENORMALS_FLUSHED;
    if (cut_prefix(text, STRING("dynamic")))
        return DENORMALS_UNKNOWN;
    cut_prefix(text, STRING("ieee"));
    return DENORMALS_KEPT;
}

/* The text is the mode of results, and then that of operands if it differs. */
static void read_denormal_modes(String text, uint8_t *output, uint8_t *input, Failure *failure, Location location)
{
    String rest = text;
    *input = *output = cut_denormal_mode(&rest);
    if (cut_prefix(&rest, STRING(",")) && rest.length)
        *input = cut_denormal_mode(&rest);
    if (rest.length)
        fail(failure, location, "\"%.*s\" is no denormal mode", STRING_ARGUMENT(text));
}

static String first_given(String first, String second)
{
    return first.length ? first : second;
}

static FloatMode find_float_mode(const Module *module, const Symbol *symbol, const AttributeSet *set)
{
    const ReadOptions *options = &module->source->options;
    FloatMode mode = set->given.float_mode;
    String denormals = first_given(set->denormals, options->denormals);
    String f32_denormals = first_given(first_given(set->f32_denormals, options->f32_denormals), denormals);
    if (!set->has_denormal_modes && f32_denormals.length) {
        read_denormal_modes(denormals, &mode.other_output, &mode.other_input, module->arena->failure, symbol->location);
        read_denormal_modes(f32_denormals, &mode.f32_output, &mode.f32_input, module->arena->failure, symbol->location);
    }
    bool is_shader = symbol->function.signature.convention >= CONVENTION_COMPUTE_SHADER;
    mode.ieee = set->ieee.length ? string_is(set->ieee, "true") : !is_shader;
    mode.dx10_clamp = !set->dx10_clamp.length || string_is(set->dx10_clamp, "true");
    return mode;
}

void check_signature(const Signature *signature, Failure *failure, Location location)
{
    const unsigned indirect = PARAMETER_BY_VALUE | PARAMETER_BY_REFERENCE | PARAMETER_STRUCT_RETURN;
    if (signature->result.type != TYPE_VOID && !is_sized(signature->result.type))
        fail(failure, location, "the result has a type that the hardware cannot hold");
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        const Parameter *parameter = &signature->parameters[i];
        if (!is_sized(parameter->type))
            fail(failure, location, "parameter %u has a type that the hardware cannot hold", i + 1);
        if (parameter->flags & indirect &&
            (type_kind(parameter->type) != KIND_POINTER || !is_sized(parameter->pointee)))
            fail(failure, location, "parameter %u: byval, byref and sret need a pointer, and a type with a size",
                 i + 1);
        if (parameter->alignment)
            checked_alignment(parameter->alignment, failure, location);
        if (parameter->flags & PARAMETER_BY_VALUE && signature->convention == CONVENTION_KERNEL)
            fail(failure, location, "parameter %u: a kernel takes byref, not byval", i + 1);
    }
    if (signature->convention == CONVENTION_KERNEL && (signature->result.type != TYPE_VOID || signature->is_variadic))
        fail(failure, location, "a kernel can neither return a value nor be variadic");
}

void finish_function(Module *module, SymbolId id, const AttributeSet *set)
{
    Symbol *symbol = symbol_at(module, id);
    FunctionAttributes *attributes = &symbol->function.attributes;
    *attributes = set->given;
    attributes->float_mode = find_float_mode(module, symbol, set);
    if (!set->has_hidden_argument_bytes)
        attributes->hidden_argument_bytes = HIDDEN_ARGUMENT_BYTES;
    /* As in LLVM, a size that cannot be is no error. */
    if (!attributes->smallest_work_group || attributes->smallest_work_group > attributes->largest_work_group ||
        attributes->largest_work_group > LARGEST_WORK_GROUP) {
        bool is_graphics = symbol->function.signature.convention >= CONVENTION_PIXEL_SHADER;
        attributes->smallest_work_group = 1;
        attributes->largest_work_group = is_graphics ? WIDEST_WAVE : LARGEST_WORK_GROUP;
    }
    if (symbol->is_defined)
        check_signature(&symbol->function.signature, module->arena->failure, symbol->location);
    Definition *definition = &module->source->definitions[id];
    /* In ROCm's library these are the plain intrinsics, so only the name asks for the fast forms. */
    bool is_native = string_starts_with(symbol->name, STRING("__ocml_native_sin_")) ||
                     string_starts_with(symbol->name, STRING("__ocml_native_cos_"));
    unsigned flags = set->float_flags | module->source->options.float_flags | (is_native ? ALLOW_APPROXIMATE : 0);
    definition->float_flags = attributes->float_mode.is_strict ? 0 : flags;
    definition->has_unsafe_atomics = set->has_unsafe_atomics;
}
