/* A function's body in text. */
#include "read/body.h"
#include "read/text/parser.h"

#define IS_LABEL (UINT32_C(1) << 31)

typedef struct {
    Parser parser;
    Body body;
    NameTable locals; /* a Value, or IS_LABEL and a Label */
    uint32_t next_number;
    Label label_count;
    StringMap intrinsics;
    const Mnemonic *recent_mnemonics[64]; /* by a hash */
    MetadataNode last_debug_location;
    /* Of the instruction being read. */
    IndexVector operands, targets;
    VECTOR(Parameter) parameters;
    VECTOR(uint64_t) indices;
} BodyParser;

static _Noreturn void refuse_local(BodyParser *reader, Location location, Name name, Value value, Type type)
{
    const Body *body = &reader->body;
    REFUSE_AT(&reader->parser.scanner, location, "%%%.*s is %s, not %s", STRING_ARGUMENT(name.text),
              name_of_type(body, value & IS_LABEL ? TYPE_LABEL : type_of(body->function, value)),
              name_of_type(body, type));
}

static Value parse_value(BodyParser *reader, Type type)
{
    Scanner *scanner = &reader->parser.scanner;
    Body *body = &reader->body;
    if (*scanner->at != '%') {
        Constant value = parse_constant(&reader->parser, type);
        return constant_value(body, &value);
    }
    Location location = location_of(scanner);
    Name name = scan_name(scanner);
    Value value = find_name(&reader->locals, name);
    if (UNLIKELY(!value)) {
        value = *name_slot(body->scratch, &reader->locals, name) = make_placeholder(body, type);
        node_at(body->function, value)->location = location;
    }
    if (UNLIKELY(value & IS_LABEL || type_of(body->function, value) != type))
        refuse_local(reader, location, name, value, type);
    return resolve(body->function, value);
}

static Value parse_typed_value(BodyParser *reader)
{
    return parse_value(reader, parse_type(&reader->parser));
}

static Label label_named(BodyParser *reader, Name name, Location location)
{
    uint32_t *slot = name_slot(reader->body.scratch, &reader->locals, name);
    if (!*slot)
        *slot = IS_LABEL | reader->label_count++;
    if (!(*slot & IS_LABEL))
        refuse_local(reader, location, name, *slot, TYPE_LABEL);
    return *slot & ~IS_LABEL;
}

static Label parse_label(BodyParser *reader)
{
    Scanner *scanner = &reader->parser.scanner;
    Location location = location_of(scanner);
    if (*scanner->at != '%')
        refuse_unexpected(scanner, "a label");
    return label_named(reader, scan_name(scanner), location);
}

/* What has no name gets the next number. */
static Name claim_name(BodyParser *reader, Name name)
{
    if (!name.text.bytes)
        name = (Name){STRING(""), reader->next_number};
    if (name.number == NOT_A_NUMBER)
        return name;
    if (name.number < reader->next_number)
        REFUSE(&reader->body, "this must be numbered %%%u or higher", reader->next_number);
    reader->next_number = name.number + 1;
    return name;
}

static void define_value(BodyParser *reader, Name name, Value value)
{
    Body *body = &reader->body;
    uint32_t *slot = name_slot(body->scratch, &reader->locals, claim_name(reader, name));
    if (UNLIKELY(*slot)) {
        if (*slot & IS_LABEL || !is_placeholder(body, *slot))
            REFUSE(body, "%%%.*s is defined twice", STRING_ARGUMENT(name.text));
        fill_placeholder(body, *slot, value);
    }
    *slot = value;
}

static void define_label(BodyParser *reader, Name name)
{
    Body *body = &reader->body;
    Label label = label_named(reader, claim_name(reader, name), body->builder.location);
    if (label < body->label_blocks.count && body->label_blocks.items[label])
        REFUSE(body, "the label %.*s is defined twice", STRING_ARGUMENT(name.text));
    start_block(body, label);
}

/* A comma that does not start the attachments. */
static bool accept_comma(Scanner *scanner)
{
    const char *start = scanner->at;
    if (!accept(scanner, ','))
        return false;
    if (*scanner->at == '!')
        scanner->at = start;
    return scanner->at != start;
}

static void parse_operands(BodyParser *reader, Value *operands, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (i)
            expect(&reader->parser.scanner, ',');
        operands[i] = parse_typed_value(reader);
    }
}

static Value parse_binary(BodyParser *reader, NodeHead head)
{
    Type type = parse_type(&reader->parser);
    Value first = parse_value(reader, type);
    expect(&reader->parser.scanner, ',');
    Value second = parse_value(reader, type);
    return add_operation(&reader->body, head, VALUES(first, second));
}

static Value parse_operation(BodyParser *reader, NodeHead head, const Mnemonic *mnemonic)
{
    Value operands[FEW_OPERANDS];
    parse_operands(reader, operands, mnemonic->operand_count);
    if (mnemonic->syntax == SYNTAX_CAST) {
        expect_word(&reader->parser.scanner, "to");
        head.type = parse_type(&reader->parser);
    }
    return add_operation(&reader->body, head, operands, mnemonic->operand_count);
}

static Value parse_address(BodyParser *reader, NodeHead head)
{
    Type type = parse_type(&reader->parser);
    expect(&reader->parser.scanner, ',');
    reader->operands.count = 0;
    do
        VECTOR_PUSH(reader->body.scratch, &reader->operands, parse_typed_value(reader));
    while (accept_comma(&reader->parser.scanner));
    return add_address(&reader->body, type, head.flags, reader->operands.items, reader->operands.count);
}

static Value parse_shuffle(BodyParser *reader)
{
    Value operands[2];
    parse_operands(reader, operands, 2);
    expect(&reader->parser.scanner, ',');
    Constant mask = parse_constant(&reader->parser, parse_type(&reader->parser));
    return add_shuffle(&reader->body, operands[0], operands[1], &mask);
}

static Value parse_member(BodyParser *reader, const Mnemonic *mnemonic)
{
    Scanner *scanner = &reader->parser.scanner;
    Value operands[2] = {0};
    parse_operands(reader, operands, mnemonic->operand_count);
    expect(scanner, ',');
    reader->indices.count = 0;
    do
        VECTOR_PUSH(scanner->arena, &reader->indices, scan_number(scanner));
    while (accept_comma(scanner));
    if (mnemonic->operation == IR_EXTRACT)
        return add_extraction(&reader->body, operands[0], reader->indices.items, reader->indices.count);
    return add_insertion(&reader->body, operands[0], operands[1], reader->indices.items, reader->indices.count);
}

static Value parse_alloca(BodyParser *reader)
{
    Parser *parser = &reader->parser;
    Type type = parse_type(parser);
    Value count = 0;
    uint32_t alignment = 0;
    AddressSpace space = SPACE_FLAT;
    while (accept_comma(&parser->scanner)) {
        if (accept_word(&parser->scanner, "align"))
            alignment = parse_alignment(parser);
        else if (accept_word(&parser->scanner, "addrspace"))
            space = parse_address_space(parser);
        else
            count = parse_typed_value(reader);
    }
    return add_alloca(&reader->body, type, count ? count : constant(reader->body.function, TYPE_I32, 1), alignment,
                      space);
}

static Ordering parse_ordering(Scanner *scanner)
{
    static const Keyword orderings[] = {
        {"acq_rel", ORDER_ACQUIRE_RELEASE}, {"acquire", ORDER_ACQUIRE},    {"monotonic", ORDER_MONOTONIC},
        {"release", ORDER_RELEASE},         {"seq_cst", ORDER_SEQUENTIAL}, {"unordered", ORDER_UNORDERED},
    };
    const Keyword *ordering = ACCEPT_ROW(scanner, orderings);
    if (!ordering)
        refuse_unexpected(scanner, "an ordering");
    return ordering->value;
}

static AtomicOperation parse_atomic_operation(Scanner *scanner)
{
    static const Keyword operations[] = {
        {"add", ATOMIC_ADD},
        {"and", ATOMIC_AND},
        {"fadd", ATOMIC_FADD},
        {"fmax", ATOMIC_FMAX},
        {"fmaximum", ATOMIC_FMAXIMUM},
        {"fmaximumnum", ATOMIC_FMAXIMUMNUM},
        {"fmin", ATOMIC_FMIN},
        {"fminimum", ATOMIC_FMINIMUM},
        {"fminimumnum", ATOMIC_FMINIMUMNUM},
        {"fsub", ATOMIC_FSUB},
        {"max", ATOMIC_SMAX},
        {"min", ATOMIC_SMIN},
        {"nand", ATOMIC_NAND},
        {"or", ATOMIC_OR},
        {"sub", ATOMIC_SUB},
        {"udec_wrap", ATOMIC_DECREMENT_WRAP},
        {"uinc_wrap", ATOMIC_INCREMENT_WRAP},
        {"umax", ATOMIC_UMAX},
        {"umin", ATOMIC_UMIN},
        {"usub_cond", ATOMIC_SUB_IF_NOT_LESS},
        {"usub_sat", ATOMIC_SUB_SATURATE},
        {"xchg", ATOMIC_EXCHANGE},
        {"xor", ATOMIC_XOR},
    };
    const Keyword *operation = ACCEPT_ROW(scanner, operations);
    if (!operation)
        refuse_unexpected(scanner, "an atomic operation");
    return operation->value;
}

static void parse_synchronisation(BodyParser *reader, NodeHead *head)
{
    Scanner *scanner = &reader->parser.scanner;
    String scope = STRING("");
    if (accept_word(scanner, "syncscope")) {
        expect(scanner, '(');
        scope = scan_string(scanner);
        expect(scanner, ')');
    }
    set_scope(&reader->body, &head->access, scope);
    Ordering ordering = parse_ordering(scanner);
    if (head->operation == IR_COMPARE_EXCHANGE)
        ordering = stronger_ordering(&reader->body, ordering, parse_ordering(scanner));
    head->access.ordering = ordering;
}

static Value parse_access(BodyParser *reader, NodeHead head, unsigned count)
{
    Scanner *scanner = &reader->parser.scanner;
    Value written[FEW_OPERANDS] = {0};
    bool is_atomic = (head.operation != IR_LOAD && head.operation != IR_STORE) || accept_word(scanner, "atomic");
    accept_word(scanner, "weak");
    head.access.is_volatile = accept_word(scanner, "volatile");
    bool is_elementwise = head.operation == IR_ATOMIC && accept_word(scanner, "elementwise");
    if (head.operation == IR_ATOMIC)
        head.access.variant = parse_atomic_operation(scanner);
    if (head.operation == IR_LOAD) {
        head.type = parse_type(&reader->parser);
        expect(scanner, ',');
    }
    parse_operands(reader, written, count);
    if (is_atomic)
        parse_synchronisation(reader, &head);
    uint32_t alignment = 0;
    if (accept_comma(scanner)) {
        expect_word(scanner, "align");
        alignment = parse_alignment(&reader->parser);
    }
    if (is_elementwise)
        return add_elementwise_atomic(&reader->body, head, alignment, written[0], written[1]);
    if (head.operation == IR_STORE)
        return add_access(&reader->body, head, alignment, VALUES(written[1], written[0]));
    if (head.operation == IR_COMPARE_EXCHANGE)
        return add_access(&reader->body, head, alignment, VALUES(written[0], written[2], written[1]));
    return add_access(&reader->body, head, alignment, written, count);
}

static Value parse_phi(BodyParser *reader, NodeHead head)
{
    Scanner *scanner = &reader->parser.scanner;
    Type type = parse_type(&reader->parser);
    Value phi = add_phi(&reader->body, type, head.flags);
    for (bool has_more = *scanner->at == '['; has_more; has_more = accept_comma(scanner)) {
        expect(scanner, '[');
        Value value = parse_value(reader, type);
        expect(scanner, ',');
        add_incoming(&reader->body, phi, value, parse_label(reader));
        expect(scanner, ']');
    }
    return phi;
}

static Constant parse_assembly(Scanner *scanner)
{
    InlineAssembly *assembly = NEW_ZEROS(scanner->arena, InlineAssembly, 1);
    assembly->has_side_effects = accept_word(scanner, "sideeffect");
    accept_word(scanner, "alignstack");
    assembly->text = scan_string(scanner);
    expect(scanner, ',');
    assembly->constraints = scan_string(scanner);
    return (Constant){.head = {.operation = CONSTANT_ASSEMBLY}, .assembly = assembly};
}

/* False if the callee is an ordinary value, which is then left to be read. */
static bool parse_special_callee(BodyParser *reader, Constant *callee)
{
    Scanner *scanner = &reader->parser.scanner;
    const char *start = scanner->at;
    if (accept_word(scanner, "asm")) {
        *callee = parse_assembly(scanner);
        return true;
    }
    String name = *start == '@' ? scan_name(scanner).text : STRING("");
    if (!string_starts_with(name, STRING("llvm."))) {
        scanner->at = start;
        return false;
    }
    uint32_t *found = string_map_slot(scanner->arena, &reader->intrinsics, name);
    *found = *found ? *found : find_intrinsic(name);
    *callee = named_constant(CONSTANT_INTRINSIC, TYPE_VOID, name);
    callee->head.immediate = *found;
    return true;
}

static Value parse_argument(BodyParser *reader, Parameter *parameter)
{
    *parameter = (Parameter){.type = parse_type(&reader->parser)};
    if (parameter->type == TYPE_METADATA)
        return metadata_argument(&reader->body, parse_metadata_item(&reader->parser));
    if (*reader->parser.scanner.at != '%')
        parse_parameter_attributes(&reader->parser, parameter);
    return parse_value(reader, parameter->type);
}

static void parse_arguments(BodyParser *reader)
{
    Scanner *scanner = &reader->parser.scanner;
    expect(scanner, '(');
    for (bool has_more = *scanner->at != ')'; has_more && !accept_word(scanner, "...");
         has_more = accept(scanner, ',')) {
        Parameter *parameter = VECTOR_ADD(scanner->arena, &reader->parameters);
        VECTOR_PUSH(scanner->arena, &reader->operands, parse_argument(reader, parameter));
    }
    expect(scanner, ')');
}

static void parse_bundles(BodyParser *reader)
{
    Scanner *scanner = &reader->parser.scanner;
    expect(scanner, '[');
    do {
        check_bundle(&reader->body, scan_string(scanner));
        expect(scanner, '(');
        use_token(&reader->body, parse_typed_value(reader));
        expect(scanner, ')');
    } while (accept(scanner, ','));
    expect(scanner, ']');
}

/* A group of attributes is read again each time that it is named, and those of an intrinsic say nothing. */
static CallInlining parse_call_attributes(Parser *parser, const Call *call)
{
    if (call->callee) {
        parse_function_attributes(parser, NULL);
        return INLINE_BY_COST;
    }
    AttributeSet set = {0};
    parse_function_attributes(parser, &set);
    return requested_inlining(&set);
}

static Value parse_call(BodyParser *reader, Call *call)
{
    Parser *parser = &reader->parser;
    Scanner *scanner = &parser->scanner;
    Signature *signature = &call->site.signature;
    signature->convention = parse_convention(parser);
    parse_parameter_attributes(parser, &signature->result);
    AddressSpace space = accept_word(scanner, "addrspace") ? parse_address_space(parser) : SPACE_FLAT;
    Type type = parse_type(parser);
    signature->result.type = type == TYPE_FUNCTION ? parser->result_type : type;
    signature->is_variadic = type == TYPE_FUNCTION && parser->is_variadic;
    uint32_t fixed_count = parser->fixed_count;

    Constant callee;
    call->callee = parse_special_callee(reader, &callee) ? &callee : NULL;
    reader->operands.count = reader->parameters.count = 0;
    VECTOR_PUSH(scanner->arena, &reader->operands, call->callee ? 0 : parse_value(reader, pointer_type(space)));
    bool is_dropped = call->callee && is_dropped_call(&callee);
    if (is_dropped && *scanner->at == '(')
        skip_brackets(scanner);
    else
        parse_arguments(reader);
    call->site.inlining = parse_call_attributes(parser, call);
    if (*scanner->at == '[' && call->callee && has_idle_bundles(&callee, signature->result.type))
        skip_brackets(scanner);
    else if (*scanner->at == '[')
        parse_bundles(reader);

    call->operands = reader->operands.items;
    signature->parameters = reader->parameters.items;
    signature->parameter_count = reader->parameters.count;
    signature->fixed_count = signature->is_variadic ? fixed_count : signature->parameter_count;
    return add_call(&reader->body, call);
}

static Value parse_tail_call(BodyParser *reader, const Mnemonic *mnemonic)
{
    expect_word(&reader->parser.scanner, "call");
    Call call = {.flags = parse_flags(&reader->parser, FAST_MATH_FLAGS)};
    call.site.is_tail = mnemonic->name[0] != 'n';
    call.site.must_be_tail = mnemonic->name[0] == 'm';
    return parse_call(reader, &call);
}

static Value parse_next_argument(BodyParser *reader)
{
    Value list = parse_typed_value(reader);
    expect(&reader->parser.scanner, ',');
    return add_next_argument(&reader->body, list, parse_type(&reader->parser));
}

static Label parse_target(BodyParser *reader)
{
    expect(&reader->parser.scanner, ',');
    expect_word(&reader->parser.scanner, "label");
    return parse_label(reader);
}

static Value parse_branch(BodyParser *reader)
{
    Label targets[2];
    if (accept_word(&reader->parser.scanner, "label")) {
        targets[0] = parse_label(reader);
        return add_terminator(&reader->body, IR_JUMP, NULL, 0, targets, 1);
    }
    Value condition = parse_typed_value(reader);
    targets[0] = parse_target(reader);
    targets[1] = parse_target(reader);
    return add_terminator(&reader->body, IR_BRANCH, &condition, 1, targets, 2);
}

static void parse_switch(BodyParser *reader)
{
    Scanner *scanner = &reader->parser.scanner;
    IndexVector *operands = &reader->operands, *targets = &reader->targets;
    operands->count = targets->count = 0;
    do {
        VECTOR_PUSH(scanner->arena, operands, parse_typed_value(reader));
        VECTOR_PUSH(scanner->arena, targets, parse_target(reader));
        if (targets->count == 1)
            expect(scanner, '[');
    } while (!accept(scanner, ']'));
    add_terminator(&reader->body, IR_SWITCH, operands->items, operands->count, targets->items, targets->count);
}

static void parse_return(BodyParser *reader)
{
    Type type = parse_type(&reader->parser);
    Value result = type == TYPE_VOID ? 0 : parse_value(reader, type);
    add_terminator(&reader->body, IR_RETURN, &result, result != 0, NULL, 0);
}

static Value parse_instruction(BodyParser *reader, const Mnemonic *mnemonic)
{
    NodeHead head = parse_head(&reader->parser, mnemonic);
    switch ((Syntax)mnemonic->syntax) {
    case SYNTAX_BINARY:
    case SYNTAX_COMPARISON: return parse_binary(reader, head);
    case SYNTAX_OPERANDS:
    case SYNTAX_CAST: return parse_operation(reader, head, mnemonic);
    case SYNTAX_ADDRESS: return parse_address(reader, head);
    case SYNTAX_SHUFFLE: return parse_shuffle(reader);
    case SYNTAX_MEMBER: return parse_member(reader, mnemonic);
    case SYNTAX_ALLOCA: return parse_alloca(reader);
    case SYNTAX_ACCESS: return parse_access(reader, head, mnemonic->operand_count);
    case SYNTAX_PHI: return parse_phi(reader, head);
    case SYNTAX_CALL: return parse_call(reader, &(Call){.flags = head.flags});
    case SYNTAX_TAIL_CALL: return parse_tail_call(reader, mnemonic);
    case SYNTAX_NEXT_ARGUMENT: return parse_next_argument(reader);
    case SYNTAX_BRANCH: return parse_branch(reader);
    case SYNTAX_SWITCH: parse_switch(reader); return 0;
    case SYNTAX_RETURN: parse_return(reader); return 0;
    case SYNTAX_UNREACHABLE: add_terminator(&reader->body, IR_UNREACHABLE, NULL, 0, NULL, 0); return 0;
    default: REFUSE(&reader->body, "%s is not supported", mnemonic->name);
    }
}

static void note_debug_location(BodyParser *reader, MetadataNode location)
{
    Body *body = &reader->body;
    if (location == reader->last_debug_location || body->module->source->options.drops_source_lines)
        return;
    reader->last_debug_location = location;
    DebugNode node = body->metadata.read_debug_node(&body->metadata, location);
    note_source_line(body, node.line, node.column, node.scope);
}

static void parse_attachments(BodyParser *reader, Value value)
{
    while (accept(&reader->parser.scanner, ',')) {
        if (*reader->parser.scanner.at != '!')
            refuse_unexpected(&reader->parser.scanner, "metadata");
        MetadataNode node;
        Attachment kind = parse_attachment(&reader->parser, &node);
        if (kind == ATTACHED_LOCATION)
            note_debug_location(reader, node);
        else if (kind)
            attach_metadata(&reader->body, value, kind, node);
    }
}

static const Mnemonic *parse_mnemonic(BodyParser *reader, String word)
{
    Scanner *scanner = &reader->parser.scanner;
    size_t hash = word.length > 1
                      ? (size_t)(word.bytes[0] + 5 * word.bytes[1] + 3 * word.bytes[word.length - 1]) + word.length
                      : 0;
    const Mnemonic **recent = &reader->recent_mnemonics[hash % COUNT_OF(reader->recent_mnemonics)];
    if ((!*recent || compare_name(word, (*recent)->name)) && !(*recent = find_mnemonic(word)))
        refuse_unexpected(scanner, "an instruction");
    skip_word(scanner, word);
    return *recent;
}

static void parse_statement(BodyParser *reader, Name name, String word)
{
    Body *body = &reader->body;
    const Mnemonic *mnemonic = parse_mnemonic(reader, word);
    if (!body->builder.block)
        define_label(reader, (Name){0});
    Value value = parse_instruction(reader, mnemonic);
    parse_attachments(reader, value);
    if (type_of(body->function, value) != TYPE_VOID)
        define_value(reader, name, value);
    else if (name.text.bytes)
        REFUSE(body, "this instruction gives no value, so it cannot have a name");
}

/* A label, an instruction, or a record that says nothing about the code. */
static void parse_line(BodyParser *reader)
{
    Scanner *scanner = &reader->parser.scanner;
    if (*scanner->at == '%') {
        Name name = scan_name(scanner);
        expect(scanner, '=');
        parse_statement(reader, name, word_at(scanner->at));
        return;
    }
    String word = word_at(scanner->at);
    if (word.bytes[word.length] == ':' || *scanner->at == '"') {
        define_label(reader, scan_bare_name(scanner));
        expect(scanner, ':');
    } else if (*scanner->at == '#' && string_starts_with(word_at(scanner->at + 1), STRING("dbg_"))) {
        scan_name(scanner);
        skip_token(scanner);
    } else if (accept_word(scanner, "uselistorder")) {
        skip_use_order(scanner);
    } else {
        parse_statement(reader, (Name){0}, word);
    }
}

/* Reads the header again, for the names of the parameters and for a kernel's metadata. */
static void parse_header(BodyParser *reader, SymbolId symbol)
{
    Parser *parser = &reader->parser;
    Body *body = &reader->body;
    NameVector names = {0};
    MetadataNode attachments[ATTACHMENT_COUNT] = {0}, node;
    Signature signature = parse_signature(parser, &names);
    while (!accept(&parser->scanner, '{')) {
        if (*parser->scanner.at != '!') {
            skip_token(&parser->scanner);
            continue;
        }
        Attachment kind = parse_attachment(parser, &node);
        attachments[kind] = node;
    }
    String *texts = NEW_ARRAY(body->scratch, String, names.count);
    for (uint32_t i = 0; i < names.count; i++) {
        define_value(reader, names.items[i], argument_value(body, i));
        texts[i] = names.items[i].number == NOT_A_NUMBER ? names.items[i].text : STRING("");
    }
    note_definition(body, attachments[ATTACHED_LOCATION]);
    if (signature.convention == CONVENTION_KERNEL)
        describe_kernel(body->module, symbol, &body->metadata, attachments, texts);
}

Function *read_text_body(const Module *module, SymbolId symbol, const Target *target, Arena *arena, Arena *scratch)
{
    BodyParser reader = {.parser = parser_at(module, (Location)module->source->definitions[symbol].position, scratch)};
    Scanner *scanner = &reader.parser.scanner;
    Body *body = &reader.body;
    start_body(body, module, symbol, target, arena, scratch);
    body->metadata = text_metadata_reader(module, scratch);
    body->builder.location = location_of(scanner);
    VECTOR_RESERVE(scratch, &reader.locals.numbered, symbol_at(module, symbol)->function.body_size + 64);
    parse_header(&reader, symbol);
    for (body->builder.location = location_of(scanner); *scanner->at != '}';
         body->builder.location = location_of(scanner))
        parse_line(&reader);
    return finish_body(body);
}
