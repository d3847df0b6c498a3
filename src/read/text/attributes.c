/* Attributes, calling conventions and signatures. */
#include "read/text/parser.h"

typedef struct {
    char name[35];
    uint8_t code;
} AttributeRow;

/* Nothing but its name tells an attribute from the word after it, so even those that mean nothing here are listed. */
static const AttributeRow attributes[] = {
    {"align", ATTRIBUTE_ALIGN},
    {"alignstack", 0},
    {"allocalign", 0},
    {"allockind", 0},
    {"allocptr", 0},
    {"allocsize", 0},
    {"alwaysinline", ATTRIBUTE_ALWAYS_INLINE},
    {"argmemonly", 0},
    {"builtin", 0},
    {"byref", ATTRIBUTE_BY_REFERENCE},
    {"byval", ATTRIBUTE_BY_VALUE},
    {"captures", 0},
    {"cold", 0},
    {"convergent", ATTRIBUTE_CONVERGENT},
    {"coro_elide_safe", 0},
    {"coro_only_destroy_when_complete", 0},
    {"dead_on_return", 0},
    {"dead_on_unwind", 0},
    {"dereferenceable", 0},
    {"dereferenceable_or_null", 0},
    {"disable_sanitizer_instrumentation", 0},
    {"elementtype", ATTRIBUTE_ELEMENT_TYPE},
    {"fn_ret_thunk_extern", 0},
    {"hot", 0},
    {"hybrid_patchable", 0},
    {"immarg", ATTRIBUTE_IMMEDIATE},
    {"inaccessiblemem_or_argmemonly", 0},
    {"inaccessiblememonly", 0},
    {"inalloca", 0},
    {"initializes", 0},
    {"inlinehint", 0},
    {"inreg", ATTRIBUTE_IN_REGISTER},
    {"jumptable", 0},
    {"memory", ATTRIBUTE_MEMORY},
    {"minsize", 0},
    {"mustprogress", 0},
    {"naked", 0},
    {"nest", 0},
    {"noalias", ATTRIBUTE_NO_ALIAS},
    {"nobuiltin", 0},
    {"nocallback", 0},
    {"nocapture", 0},
    {"nocf_check", 0},
    {"nocreateundeforpoison", 0},
    {"nodivergencesource", 0},
    {"noduplicate", 0},
    {"noext", 0},
    {"nofpclass", ATTRIBUTE_NO_FLOAT_CLASS},
    {"nofree", 0},
    {"noimplicitfloat", 0},
    {"noinline", ATTRIBUTE_NO_INLINE},
    {"nomerge", 0},
    {"nonlazybind", 0},
    {"nonnull", ATTRIBUTE_NOT_NULL},
    {"noprofile", 0},
    {"norecurse", 0},
    {"noredzone", 0},
    {"noreturn", ATTRIBUTE_NO_RETURN},
    {"nosanitize_bounds", 0},
    {"nosanitize_coverage", 0},
    {"nosync", 0},
    {"noundef", 0},
    {"nounwind", 0},
    {"null_pointer_is_valid", 0},
    {"optdebug", 0},
    {"optforfuzzing", 0},
    {"optnone", 0},
    {"optsize", 0},
    {"preallocated", 0},
    {"presplitcoroutine", 0},
    {"range", ATTRIBUTE_RANGE},
    {"readnone", ATTRIBUTE_READ_NONE},
    {"readonly", ATTRIBUTE_READ_ONLY},
    {"returned", 0},
    {"returns_twice", 0},
    {"safestack", 0},
    {"sanitize_address", 0},
    {"sanitize_alloc_token", 0},
    {"sanitize_hwaddress", 0},
    {"sanitize_memory", 0},
    {"sanitize_memtag", 0},
    {"sanitize_numerical_stability", 0},
    {"sanitize_realtime", 0},
    {"sanitize_realtime_blocking", 0},
    {"sanitize_thread", 0},
    {"sanitize_type", 0},
    {"shadowcallstack", 0},
    {"signext", ATTRIBUTE_SIGN_EXTEND},
    {"skipprofile", 0},
    {"speculatable", 0},
    {"speculative_load_hardening", 0},
    {"sret", ATTRIBUTE_STRUCT_RETURN},
    {"ssp", 0},
    {"sspreq", 0},
    {"sspstrong", 0},
    {"strictfp", ATTRIBUTE_STRICT_FLOATS},
    {"swiftasync", 0},
    {"swifterror", 0},
    {"swiftself", 0},
    {"uwtable", 0},
    {"vscale_range", 0},
    {"willreturn", 0},
    {"writable", 0},
    {"writeonly", ATTRIBUTE_WRITE_ONLY},
    {"zeroext", ATTRIBUTE_ZERO_EXTEND},
};

/* Spares a search where most calls have neither a convention nor an attribute. */
static bool is_at_plain_type(const Scanner *scanner)
{
    return !is_lower_case(scanner->at[0]) || is_digit(scanner->at[1]) || is_at_word(scanner, "float") ||
           is_at_word(scanner, "void");
}

Convention parse_convention(Parser *parser)
{
    static const struct {
        char name[25];
        uint8_t number;
    } rows[] = {
        {"amdgpu_cs", 90},
        {"amdgpu_cs_chain", 104},
        {"amdgpu_cs_chain_preserve", 105},
        {"amdgpu_es", 96},
        {"amdgpu_gfx", 100},
        {"amdgpu_gfx_whole_wave", 124},
        {"amdgpu_gs", 88},
        {"amdgpu_hs", 93},
        {"amdgpu_kernel", 91},
        {"amdgpu_ls", 95},
        {"amdgpu_ps", 89},
        {"amdgpu_vs", 87},
        {"ccc", 0},
        {"coldcc", 9},
        {"fastcc", 8},
        {"spir_func", 75},
        {"spir_kernel", 76},
    };
    Scanner *scanner = &parser->scanner;
    Location location = location_of(scanner);
    if (scanner->at[0] == 'c' && scanner->at[1] == 'c' && !is_at_word(scanner, "ccc")) {
        move_to(scanner, scanner->at + 2);
        return find_convention(scan_number(scanner), scanner->arena->failure, location);
    }
    __typeof__(&rows[0]) row = is_at_plain_type(scanner) ? NULL : ACCEPT_ROW(scanner, rows);
    return row ? find_convention(row->number, scanner->arena->failure, location) : CONVENTION_C;
}

static uint64_t parse_range(Parser *parser)
{
    Scanner *scanner = &parser->scanner;
    Type type = parse_type(parser);
    uint64_t low = parse_integer(parser, type).bits;
    expect(scanner, ',');
    uint64_t high = parse_integer(parser, type).bits;
    return range_bits(type_bits(type), low, high);
}

/* Words such as "argmem: read" or "nan ninf", up to the closing parenthesis. */
static uint64_t parse_mask(Parser *parser)
{
    static const struct {
        char name[10];
        uint16_t bits;
    } rows[] = {
        {"all", 0x3ff},        {"inf", INFINITE_CLASSES},
        {"nan", NAN_CLASSES},  {"ninf", 0x4},
        {"pinf", 0x200},       {"qnan", 0x2},
        {"read", MEMORY_READ}, {"readwrite", MEMORY_READ | MEMORY_WRITTEN},
        {"snan", 0x1},         {"write", MEMORY_WRITTEN},
    };
    Scanner *scanner = &parser->scanner;
    uint64_t mask = is_digit(*scanner->at) ? scan_number(scanner) : 0;
    while (*scanner->at != ')') {
        __typeof__(&rows[0]) row = ACCEPT_ROW(scanner, rows);
        if (row)
            mask |= row->bits;
        else
            skip_token(scanner);
    }
    return mask;
}

/* What follows the attribute's name, as the number that attributes.h wants. */
static uint64_t parse_attribute_value(Parser *parser, AttributeCode code)
{
    Scanner *scanner = &parser->scanner;
    if (accept(scanner, '=') || (code == ATTRIBUTE_ALIGN && *scanner->at != '('))
        return parse_alignment(parser);
    if (*scanner->at != '(')
        return 0;
    if (code == ATTRIBUTE_IGNORED) {
        skip_brackets(scanner);
        return 0;
    }
    expect(scanner, '(');
    uint64_t value = code == ATTRIBUTE_ALIGN                                        ? parse_alignment(parser)
                     : code == ATTRIBUTE_RANGE                                      ? parse_range(parser)
                     : code == ATTRIBUTE_MEMORY || code == ATTRIBUTE_NO_FLOAT_CLASS ? parse_mask(parser)
                                                                                    : parse_type(parser);
    expect(scanner, ')');
    return value;
}

static void parse_string_attribute(Parser *parser, AttributeSet *set)
{
    Scanner *scanner = &parser->scanner;
    Location location = location_of(scanner);
    String key = scan_string(scanner), value = accept(scanner, '=') ? scan_string(scanner) : STRING("");
    if (set)
        apply_string_attribute(set, key, value, scanner->arena->failure, location);
}

void parse_parameter_attributes(Parser *parser, Parameter *parameter)
{
    Scanner *scanner = &parser->scanner;
    for (const AttributeRow *row;;) {
        if (*scanner->at == '"')
            parse_string_attribute(parser, NULL);
        else if (is_lower_case(*scanner->at) && !is_at_plain_type(scanner) && (row = ACCEPT_ROW(scanner, attributes)))
            apply_parameter_attribute(parameter, row->code, parse_attribute_value(parser, row->code));
        else
            return;
    }
}

/* As in LLVM, a group that is not defined is empty. */
static void parse_group_reference(Parser *parser, AttributeSet *set)
{
    Location group = find_name(&parser->index->attribute_groups, scan_name(&parser->scanner));
    if (!set || !group)
        return;
    Parser inner = parser_at(parser->module, group, parser->scanner.arena);
    inner.depth = 1;
    expect(&inner.scanner, '{');
    parse_function_attributes(&inner, set);
    expect(&inner.scanner, '}');
}

void parse_function_attributes(Parser *parser, AttributeSet *set)
{
    Scanner *scanner = &parser->scanner;
    for (const AttributeRow *row;;) {
        bool is_in_group = parser->depth;
        if (*scanner->at == '#' && is_digit(scanner->at[1]) && !is_in_group) {
            parse_group_reference(parser, set);
        } else if (*scanner->at == '"') {
            parse_string_attribute(parser, set);
        } else if (is_lower_case(*scanner->at) && (is_in_group || !is_at_word(scanner, "align")) &&
                   (row = ACCEPT_ROW(scanner, attributes))) {
            uint64_t value = parse_attribute_value(parser, row->code);
            if (set)
                apply_function_attribute(set, row->code, value);
        } else {
            return;
        }
    }
}

Signature parse_signature(Parser *parser, NameVector *names)
{
    Scanner *scanner = &parser->scanner;
    Signature signature = {.convention = parse_convention(parser)};
    VECTOR(Parameter) parameters = {0};
    parse_parameter_attributes(parser, &signature.result);
    signature.result.type = parse_type(parser);
    if (*scanner->at != '@')
        refuse_unexpected(scanner, "the function's name");
    scan_name(scanner);
    expect(scanner, '(');
    for (bool has_more = *scanner->at != ')'; has_more; has_more = accept(scanner, ',')) {
        if ((signature.is_variadic = accept_word(scanner, "...")))
            break;
        Parameter parameter = {.type = parse_type(parser)};
        parse_parameter_attributes(parser, &parameter);
        VECTOR_PUSH(scanner->arena, &parameters, parameter);
        Name name = *scanner->at == '%' ? scan_name(scanner) : (Name){.number = NOT_A_NUMBER};
        if (names)
            VECTOR_PUSH(scanner->arena, names, name);
    }
    expect(scanner, ')');
    signature.parameters = parameters.items;
    signature.parameter_count = signature.fixed_count = parameters.count;
    return signature;
}
