/* The operands of inline assembly, as its constraints ask for them. Outputs come first, then inputs, then clobbers. */
#include "ir/layout.h"
#include "machine/select/calls.h"
#include "machine/select/conditions.h"
#include "machine/select/memory.h"

typedef struct {
    String text;
    OperandKind kind;
    Operand fixed; /* if it names its registers */
    unsigned tied; /* one more than the output that it shares */
    bool is_output, is_clobber, is_early, takes_constant;
    bool sets_scc; /* an input that comes in an SGPR, which the statement first tests */
} Constraint;

typedef VECTOR(Constraint) Constraints;

static _Noreturn void refuse_constraint(const Selector *selector, const Constraint *constraint)
{
    fail(selector->scratch->failure, selector->location, "the inline assembly constraint \"%.*s\" cannot be met on %s",
         STRING_ARGUMENT(constraint->text), selector->target->name);
}

static Constraint read_constraint(const Selector *selector, String text)
{
    Constraint constraint = {.text = text};
    if (string_is(text, "{scc}"))
        return (Constraint){.text = text, .kind = OPERAND_SGPR, .sets_scc = true};
    for (const char *next = text.bytes, *end = next + text.length; next != end; next++) {
        OperandKind kind = OPERAND_NONE;
        switch (*next) {
        case '=': constraint.is_output = true; break;
        case '~': constraint.is_clobber = true; break;
        case '&': constraint.is_early = true; break;
        case '0' ... '9':
            constraint.tied =
                MINIMUM(10 * (constraint.tied ? constraint.tied - 1 : 0) + (unsigned)(*next - '0'), MOST_PARTS) + 1;
            break;
        case '{':
            constraint.fixed =
                constrained_registers(selector->target, (String){next + 1, (size_t)MAXIMUM(end - next - 2, 0)});
            constraint.kind = constraint.fixed.kind;
            return constraint;
        case 's':
        case 'r': kind = OPERAND_SGPR; break;
        case 'v':
        case 'V': kind = OPERAND_VGPR; break;
        case 'a': kind = target_has(selector->target, FEATURE_AGPRS) ? OPERAND_AGPR : OPERAND_NONE; break;
        case '*': refuse_constraint(selector, &constraint);
        default: constraint.takes_constant |= strchr("inIJABC", *next) && !constraint.kind;
        }
        constraint.kind = constraint.kind == OPERAND_VGPR || !kind ? constraint.kind : kind;
    }
    return constraint;
}

static Constraints read_constraints(const Selector *selector, String text)
{
    Constraints constraints = {0};
    for (size_t start = 0, end; start < text.length; start = end + 1) {
        for (end = start; end < text.length && text.bytes[end] != ',';)
            end++;
        VECTOR_PUSH(selector->scratch, &constraints,
                    read_constraint(selector, (String){text.bytes + start, end - start}));
    }
    return constraints;
}

static bool is_outside_allocation(const Selector *selector, Operand fixed)
{
    return fixed.kind && ((fixed.kind == OPERAND_SGPR && fixed.reg >= REGISTER_VCC + 2) ||
                          bit_test(selector->mir->reserved.words, fixed.reg));
}

/* A named register stands for as many from it as the value takes. */
static Operand placed(Selector *selector, const Constraint *constraint, Operand operand)
{
    Operand fixed = constraint->fixed;
    if (!fixed.kind)
        return operand;
    if (fixed.reg == REGISTER_VCC || fixed.reg == REGISTER_EXEC || fixed.size == 1)
        fixed.size = operand.size;
    if (fixed.size != operand.size ||
        (fixed.reg - (fixed.kind == OPERAND_SGPR ? 0 : REGISTER_FIRST_VGPR)) %
            register_alignment(selector->target, fixed.kind, fixed.size) ||
        (fixed.kind == OPERAND_SGPR && fixed.reg >= REGISTER_VCC && fixed.size > 2))
        refuse_constraint(selector, constraint);
    count_operand(&selector->mir->resources, fixed);
    fixed.value = is_outside_allocation(selector, fixed) ? 0 : operand.value;
    return fixed;
}

static Operand immediate_operand(Selector *selector, const Constraint *constraint, uint64_t bits, Type type)
{
    bits = (uint64_t)sign_extend(bits, MINIMUM(type_bits(type), 64));
    Operand halves[2] = {constant_operand((uint32_t)bits), constant_operand((uint32_t)(bits >> 32))};
    Operand immediate = as_source(selector, NULL, halves, 2);
    if (!is_constant(immediate))
        refuse_constraint(selector, constraint);
    return immediate;
}

static Operand input_operand(Selector *selector, const Constraint *constraint, Value value, Type type)
{
    uint64_t bits;
    if (constraint->takes_constant && get_constant(selector->function, value, &bits))
        return immediate_operand(selector, constraint, bits, type);
    if (!constraint->kind || (type == TYPE_I1 && constraint->kind != OPERAND_SGPR) ||
        (constraint->sets_scc && type != TYPE_I32))
        refuse_constraint(selector, constraint);
    Operand source = type == TYPE_I1                    ? mask_of(selector, value)
                     : constraint->kind == OPERAND_SGPR ? first_lane(selector, value)
                                                        : value_in(selector, constraint->kind, value);
    if (is_outside_allocation(selector, constraint->fixed)) {
        if (source.size > 2 || constraint->kind != OPERAND_SGPR)
            refuse_constraint(selector, constraint);
        write_physical(selector, constraint->fixed.reg, source);
    } else if (!is_virtual(source) || source.kind != constraint->kind || constraint->fixed.kind) {
        source = copy_to(selector, constraint->kind, source);
    }
    return placed(selector, constraint, source);
}

static Operand output_operand(Selector *selector, const Constraint *constraint, Type type, bool is_alone)
{
    bool is_mask = type == TYPE_I1 && is_alone;
    if (!constraint->kind || is_aggregate(type) || (is_mask && constraint->kind != OPERAND_SGPR) ||
        (type == TYPE_I1 && !is_alone))
        refuse_constraint(selector, constraint);
    Operand result =
        new_register(selector->mir, constraint->kind, is_mask ? mask_size(selector->target) : register_count(type));
    for (unsigned i = 0; i < result.size; i++)
        selector->mir->units.items[result.value + i].is_pinned = constraint->fixed.kind;
    return placed(selector, constraint, result);
}

static void define_outputs(Selector *selector, Value value, const LongInstruction *assembly)
{
    Operand parts[MOST_PARTS];
    unsigned count = 0;
    for (unsigned i = 0; i < assembly->head.definition_count; i++) {
        Operand result = assembly->definitions[i];
        if (!result.value)
            result = copy_to(selector, result.kind, result);
        result.reg = REGISTER_UNASSIGNED;
        if (assembly->head.definition_count == 1) {
            define(selector, value, result);
            return;
        }
        for (unsigned j = 0; j < result.size; j++)
            parts[count++] = word_of(selector, result, j);
    }
    define_parts(selector, value, parts, count);
}

static const RegisterSet *clobbered_registers(Selector *selector, const Constraints *constraints)
{
    RegisterSet *clobbers = NEW_ZEROS(selector->mir->arena, RegisterSet, 1);
    FOR_EACH (constraint, constraints)
        if (constraint->is_clobber && constraint->fixed.kind) {
            add_registers(clobbers, constraint->fixed.reg, constraint->fixed.size);
            count_operand(&selector->mir->resources, constraint->fixed);
        }
    return clobbers;
}

static String with_scc_set(const Selector *selector, const Constraints *constraints, String statement)
{
    Buffer text = {.arena = selector->mir->arena};
    for (uint32_t i = 0; i < constraints->count; i++)
        if (constraints->items[i].sets_scc)
            buffer_format(&text, "s_cmp_lg_u32 $%u, 0\n", i);
    buffer_string(&text, statement);
    return buffer_contents(&text);
}

void select_assembly(Selector *selector, Value value)
{
    const Function *function = selector->function;
    const CallSite *site = &function->call_sites.items[node_at(function, value)->immediate];
    Constraints constraints = read_constraints(selector, site->constraints);
    Type result = site->signature.result.type;
    uint64_t outputs = is_aggregate(result) ? aggregate_of(function->module, result)->count : result != TYPE_VOID;
    uint32_t inputs = node_at(function, value)->operand_count;
    for (uint32_t i = 0; i < MAXIMUM(constraints.count, outputs + inputs); i++)
        if (i >= constraints.count || inputs > MOST_PARTS || constraints.items[i].is_output != (i < outputs) ||
            constraints.items[i].is_clobber != (i >= outputs + inputs) || constraints.items[i].tied > outputs ||
            outputs > MOST_PARTS)
            fail(selector->scratch->failure, selector->location,
                 "the constraints of inline assembly do not match its operands");
    Operand *sources = NEW_ARRAY(selector->scratch, Operand, inputs);
    uint8_t *ties = NEW_ZEROS(selector->mir->arena, uint8_t, outputs);
    for (uint32_t i = 0; i < inputs; i++) {
        const Constraint *constraint = &constraints.items[outputs + i];
        if (constraint->tied) {
            ties[constraint->tied - 1] = (uint8_t)(i + 1);
            constraint = &constraints.items[constraint->tied - 1];
        }
        sources[i] =
            input_operand(selector, constraint, input_of(selector, value, i), site->signature.parameters[i].type);
    }
    LongInstruction *assembly = emit_long(selector, P_INLINE_ASSEMBLY, (unsigned)outputs, inputs);
    bool *is_early = NEW_ARRAY(selector->mir->arena, bool, outputs);
    for (uint32_t i = 0; i < inputs; i++)
        assembly->sources[i] = sources[i];
    for (uint32_t i = 0; i < outputs; i++) {
        Type type = is_aggregate(result) ? member_type(function->module, result, i) : result;
        assembly->definitions[i] = output_operand(selector, &constraints.items[i], type, !is_aggregate(result));
        is_early[i] = constraints.items[i].is_early;
        assembly->head.marks |= is_early[i] ? MARK_EARLY_CLOBBER : 0;
        if (ties[i] && sources[ties[i] - 1].size != assembly->definitions[i].size)
            refuse_constraint(selector, &constraints.items[i]);
    }
    assembly->ties = ties;
    assembly->is_early = is_early;
    assembly->clobbers = clobbered_registers(selector, &constraints);
    assembly->assembly = with_scc_set(selector, &constraints, site->assembly);
    define_outputs(selector, value, assembly);
    restore_m0(selector);
}
