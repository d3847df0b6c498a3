/* A function's body in bitcode. Operands become values in the order that text has them. */
#include "read/body.h"
#include "read/bitcode/index.h"

enum {
    CODE_BLOCK_COUNT = 1,
    CODE_BINARY = 2,
    CODE_CAST = 3,
    CODE_EXTRACT_LANE = 6,
    CODE_INSERT_LANE = 7,
    CODE_SHUFFLE = 8,
    CODE_RETURN = 10,
    CODE_BRANCH = 11,
    CODE_SWITCH = 12,
    CODE_INVOKE = 13,
    CODE_UNREACHABLE = 15,
    CODE_PHI = 16,
    CODE_ALLOCA = 19,
    CODE_LOAD = 20,
    CODE_NEXT_ARGUMENT = 23,
    CODE_EXTRACT = 26,
    CODE_INSERT = 27,
    CODE_COMPARISON = 28,
    CODE_SELECT = 29,
    CODE_INDIRECT_BRANCH = 31,
    CODE_SAME_LOCATION = 33,
    CODE_CALL = 34,
    CODE_LOCATION = 35,
    CODE_FENCE = 36,
    CODE_OLD_ATOMIC = 38,
    CODE_ATOMIC_LOAD = 41,
    CODE_ADDRESS = 43,
    CODE_STORE = 44,
    CODE_ATOMIC_STORE = 45,
    CODE_COMPARE_EXCHANGE = 46,
    CODE_OPERAND_BUNDLE = 55,
    CODE_NEGATION = 56,
    CODE_CALL_BRANCH = 57,
    CODE_FREEZE = 58,
    CODE_ATOMIC = 59,
    CODE_BLOCK_USERS = 60,
    CODE_LAST_DEBUG_RECORD = 66,
};

typedef struct {
    Body body;
    Stream stream;
    const BitcodeIndex *index;
    ConstantTable constants;
    MetadataTable metadata;

    uint32_t first_number, next_number; /* of this function's values */
    IndexVector values;                 /* from the first; 0 for a constant not yet used, or what is still to come */
    IndexVector instructions;           /* what each gave */
    Location first_location;            /* one before the first instruction's, so that no two bodies share a location */
    Label next_label;
    uint64_t value_names; /* where their block is */
    MetadataNode attachments[ATTACHMENT_COUNT];

    /* Of the instruction being read. */
    IndexVector operands, targets;
    VECTOR(Parameter) parameters;
    VECTOR(uint64_t) bundles;   /* where their records are, which come before the call's */
    VECTOR(String) bundle_tags; /* read when the first is needed */
} BodyReader;

/* A value's number, and its type if it is still to come. */
typedef struct {
    uint32_t number;
    Type type;
} Reference;

static void extend_values(BodyReader *reader, uint32_t count)
{
    VECTOR_RESERVE(reader->body.scratch, &reader->values, (size_t)reader->values.count + count + 1);
    memset(reader->values.items + reader->values.count, 0, count * sizeof(Value));
    reader->values.count += count;
}

static Value *value_slot(BodyReader *reader, uint32_t number)
{
    uint32_t index = number - reader->first_number;
    if (number + reader->stream.position > reader->next_number + reader->stream.end) /* each takes a bit at least */
        refuse_damaged(&reader->stream, "a value is not defined");
    if (index >= reader->values.count)
        extend_values(reader, index + 1 - reader->values.count);
    return &reader->values.items[index];
}

static Value make_value(BodyReader *reader, Reference reference)
{
    const Constant *constant = find_constant(&reader->constants, reference.number);
    if (reference.number < reader->first_number)
        return constant_value(&reader->body, constant);
    Value *slot = value_slot(reader, reference.number);
    return *slot = constant ? constant_value(&reader->body, constant) : make_placeholder(&reader->body, reference.type);
}

static inline Value value_of(BodyReader *reader, Reference reference)
{
    uint32_t index = reference.number - reader->first_number;
    if (LIKELY(index < reader->values.count && reader->values.items[index]))
        return resolve(reader->body.function, reader->values.items[index]);
    return make_value(reader, reference);
}

/* Operands count back from the instruction. */
static inline uint32_t take_number(BodyReader *reader)
{
    return reader->next_number - (uint32_t)take(&reader->stream);
}

static inline Reference take_reference(BodyReader *reader)
{
    uint32_t number = take_number(reader);
    return (Reference){number, number < reader->next_number ? TYPE_VOID : take_type(reader->index, &reader->stream)};
}

static inline Value take_value(BodyReader *reader)
{
    return value_of(reader, take_reference(reader));
}

static inline Value take_value_of_type(BodyReader *reader, Type type)
{
    return value_of(reader, (Reference){take_number(reader), type});
}

static inline Value take_value_like(BodyReader *reader, Value other)
{
    return take_value_of_type(reader, type_of(reader->body.function, other));
}

static Value take_absolute_value(BodyReader *reader, Type type)
{
    return value_of(reader, (Reference){(uint32_t)take(&reader->stream), type});
}

static inline void define_value(BodyReader *reader, Value value)
{
    uint32_t index = reader->next_number++ - reader->first_number;
    if (index == reader->values.count)
        VECTOR_PUSH(reader->body.scratch, &reader->values, 0);
    if (UNLIKELY(reader->values.items[index]))
        fill_placeholder(&reader->body, reader->values.items[index], value);
    reader->values.items[index] = value;
}

static Value read_binary(BodyReader *reader)
{
    Stream *stream = &reader->stream;
    Value first = take_value(reader), second = take_value_like(reader, first);
    NodeHead head = stream->code == CODE_COMPARISON
                        ? take_comparison_head(stream)
                        : take_binary_head(stream, take(stream), type_of(reader->body.function, first));
    return add_operation(&reader->body, head, VALUES(first, second));
}

static Value read_unary(BodyReader *reader)
{
    Stream *stream = &reader->stream;
    Value value = take_value(reader);
    NodeHead head = {.operation = IR_FREEZE};
    if (stream->code == CODE_CAST) {
        Type type = take_type(reader->index, stream);
        head = take_cast_head(stream, take(stream), type);
    } else if (stream->code == CODE_NEGATION) {
        take(stream);
        head = (NodeHead){.operation = IR_FNEG, .flags = decode_float_flags(take_optional(stream))};
    }
    return add_operation(&reader->body, head, &value, 1);
}

static Value read_select(BodyReader *reader)
{
    Reference first = take_reference(reader);
    uint32_t second = take_number(reader);
    Value condition = take_value(reader), if_true = value_of(reader, first);
    Value if_false = value_of(reader, (Reference){second, type_of(reader->body.function, if_true)});
    NodeHead head = {.operation = IR_SELECT, .flags = decode_float_flags(take_optional(&reader->stream))};
    return add_operation(&reader->body, head, VALUES(condition, if_true, if_false));
}

static Value read_lane(BodyReader *reader)
{
    Value operands[FEW_OPERANDS] = {take_value(reader)};
    Type type = type_of(reader->body.function, operands[0]);
    uint32_t count = 1;
    if (reader->stream.code == CODE_INSERT_LANE)
        operands[count++] = take_value_of_type(reader, vector_lanes(type) ? element_type(type) : TYPE_VOID);
    operands[count++] = take_value(reader);
    return add_operation(&reader->body, (NodeHead){.operation = count == 2 ? IR_EXTRACT_LANE : IR_INSERT_LANE},
                         operands, count);
}

static Value read_shuffle(BodyReader *reader)
{
    Value first = take_value(reader), second = take_value_like(reader, first);
    const Constant *mask = find_constant(&reader->constants, take_number(reader));
    if (!mask)
        REFUSE(&reader->body, "the mask of shufflevector must be a constant");
    return add_shuffle(&reader->body, first, second, mask);
}

static Value read_member(BodyReader *reader)
{
    Stream *stream = &reader->stream;
    Value aggregate = take_value(reader), member = stream->code == CODE_INSERT ? take_value(reader) : 0;
    const uint64_t *indices = stream->operands.items + stream->taken;
    uint32_t count = operands_left(stream);
    take(stream);
    return member ? add_insertion(&reader->body, aggregate, member, indices, count)
                  : add_extraction(&reader->body, aggregate, indices, count);
}

static Value read_address(BodyReader *reader)
{
    Stream *stream = &reader->stream;
    uint16_t flags = decode_address_flags(take(stream));
    Type type = take_type(reader->index, stream);
    reader->operands.count = 0;
    do
        VECTOR_PUSH(stream->arena, &reader->operands, take_value(reader));
    while (operands_left(stream));
    return add_address(&reader->body, type, flags, reader->operands.items, reader->operands.count);
}

static Value read_alloca(BodyReader *reader)
{
    Stream *stream = &reader->stream;
    Type type = take_type(reader->index, stream);
    Value count = take_absolute_value(reader, take_type(reader->index, stream));
    uint64_t packed = take(stream); /* the alignment is split around three flags */
    uint32_t alignment = decode_alignment(stream, (packed & 0x1f) | (packed >> 8 & 7) << 5);
    AddressSpace space = operands_left(stream) ? known_space(take(stream)) : reader->body.module->source->alloca_space;
    return add_alloca(&reader->body, type, count, alignment, space);
}

static Ordering take_ordering(Stream *stream)
{
    uint64_t ordering = take(stream);
    if (!ordering || ordering > ORDER_SEQUENTIAL)
        refuse_damaged(stream, "an ordering is unknown");
    return (Ordering)ordering;
}

static void take_synchronisation(BodyReader *reader, MemoryAccess *access)
{
    access->ordering = take_ordering(&reader->stream);
    uint64_t scope = take(&reader->stream);
    if (scope >= reader->index->scope_names.count)
        refuse_damaged(&reader->stream, "a scope is not defined");
    set_scope(&reader->body, access, reader->index->scope_names.items[scope]);
}

static Value read_load_or_store(BodyReader *reader, Operation operation, bool is_atomic)
{
    Stream *stream = &reader->stream;
    NodeHead head = {.operation = operation};
    Reference address = take_reference(reader);
    Value operands[2] = {0};
    if (operation == IR_STORE)
        operands[1] = take_value(reader);
    else
        head.type = take_type(reader->index, stream);
    operands[0] = value_of(reader, address);
    uint32_t alignment = decode_alignment(stream, take(stream));
    head.access.is_volatile = take(stream) & 1;
    if (is_atomic)
        take_synchronisation(reader, &head.access);
    return add_access(&reader->body, head, alignment, operands, operation == IR_STORE ? 2 : 1);
}

static Value read_atomic(BodyReader *reader)
{
    Stream *stream = &reader->stream;
    NodeHead head = {.operation = IR_ATOMIC};
    Value address = take_value(reader);
    Value value = stream->code == CODE_ATOMIC ? take_value(reader) : take_value_of_type(reader, TYPE_VOID);
    enum { ELEMENTWISE = 32 };
    uint64_t encoded = take(stream), variant = encoded & ~(uint64_t)ELEMENTWISE;
    if (variant > ATOMIC_FMINIMUMNUM)
        REFUSE(&reader->body, "atomic operation %llu is not supported", (unsigned long long)variant);
    head.access.variant = (unsigned)variant;
    head.access.is_volatile = take(stream) & 1;
    take_synchronisation(reader, &head.access);
    uint32_t alignment = decode_alignment(stream, take_optional(stream));
    return encoded & ELEMENTWISE ? add_elementwise_atomic(&reader->body, head, alignment, address, value)
                                 : add_access(&reader->body, head, alignment, VALUES(address, value));
}

static Value read_compare_exchange(BodyReader *reader)
{
    Stream *stream = &reader->stream;
    NodeHead head = {.operation = IR_COMPARE_EXCHANGE};
    Value address = take_value(reader), expected = take_value(reader), replacement = take_value_like(reader, expected);
    head.access.is_volatile = take(stream) & 1;
    take_synchronisation(reader, &head.access);
    head.access.ordering = stronger_ordering(&reader->body, head.access.ordering, take_ordering(stream));
    take(stream); /* whether it is weak */
    return add_access(&reader->body, head, decode_alignment(stream, take_optional(stream)),
                      VALUES(address, replacement, expected));
}

static Value read_fence(BodyReader *reader)
{
    NodeHead head = {.operation = IR_FENCE};
    take_synchronisation(reader, &head.access);
    return add_access(&reader->body, head, 0, NULL, 0);
}

static Label take_label(Stream *stream)
{
    uint64_t label = take(stream);
    return (Label)MINIMUM(label, UINT32_MAX);
}

static Value read_phi(BodyReader *reader)
{
    Stream *stream = &reader->stream;
    Type type = take_type(reader->index, stream);
    uint16_t flags = operands_left(stream) % 2 ? decode_float_flags(VECTOR_LAST(&stream->operands)) : 0;
    Value phi = add_phi(&reader->body, type, flags);
    while (operands_left(stream) > 1) {
        Value value = value_of(reader, (Reference){reader->next_number - (uint32_t)take_signed(stream), type});
        add_incoming(&reader->body, phi, value, take_label(stream));
    }
    return phi;
}

static void add_argument(BodyReader *reader, Value value)
{
    VECTOR_PUSH(reader->body.scratch, &reader->operands, value);
    VECTOR_PUSH(reader->body.scratch, &reader->parameters, (Parameter){.type = type_of(reader->body.function, value)});
}

static void take_arguments(BodyReader *reader, const TypeEntry *type)
{
    Body *body = &reader->body;
    for (uint32_t i = 0; i < type->parameter_count; i++) {
        if (type->parameters[i] == TYPE_METADATA) {
            add_argument(reader, metadata_argument(body, read_metadata_item(&reader->metadata, take_number(reader) + 1,
                                                                            body->scratch)));
            VECTOR_LAST(&reader->parameters).type = TYPE_METADATA;
        } else {
            add_argument(reader, take_value_of_type(reader, type->parameters[i]));
        }
    }
    while (type->is_variadic && operands_left(&reader->stream))
        add_argument(reader, take_value(reader));
}

static String take_bundle_tag(BodyReader *reader, Stream *record)
{
    if (!reader->bundle_tags.count && reader->index->bundle_tags) {
        Stream tags = open_block(&reader->index->file, reader->index->bundle_tags, record->arena);
        while (next_record(&tags))
            VECTOR_PUSH(tags.arena, &reader->bundle_tags, take_string(&tags, operands_left(&tags)));
    }
    uint64_t number = take(record);
    if (number >= reader->bundle_tags.count)
        refuse_damaged(record, "an operand bundle has no tag");
    return reader->bundle_tags.items[number];
}

static void read_bundles(BodyReader *reader)
{
    FOR_EACH (start, &reader->bundles) {
        Stream record = read_record_at(&reader->stream, *start, reader->body.scratch);
        check_bundle(&reader->body, take_bundle_tag(reader, &record));
        use_token(&reader->body,
                  value_of(reader, (Reference){reader->next_number - (uint32_t)take(&record), TYPE_TOKEN}));
    }
}

/* A library declares hundreds of intrinsics that are never reached, so each is looked up at its first call. Threads
 * that do so at once store the same number. */
static const Constant *look_up_intrinsic(const BitcodeIndex *index, uint64_t number, Constant *callee)
{
    *callee = index->constants.constants.items[number];
    callee->head.immediate = atomic_load_explicit(&index->intrinsics[number], memory_order_relaxed);
    if (!callee->head.immediate) {
        callee->head.immediate = find_intrinsic((String){callee->bytes, callee->count});
        atomic_store_explicit(&index->intrinsics[number], callee->head.immediate, memory_order_relaxed);
    }
    return callee;
}

static Value read_call(BodyReader *reader)
{
    enum { TAIL = 1, CONVENTION_BITS = 0x3ff, MUST_BE_TAIL = 1 << 14, HAS_FLAGS = 1 << 17 };
    Stream *stream = &reader->stream;
    uint64_t attributes = take(stream), markers = take(stream);
    Call call = {.site = {.is_tail = markers & TAIL, .must_be_tail = markers & MUST_BE_TAIL},
                 .flags = markers & HAS_FLAGS ? decode_float_flags(take(stream)) : 0};
    const TypeEntry *type = take_type_entry(reader->index, stream);
    Reference callee = take_reference(reader);
    const Constant *known = find_constant(&reader->constants, callee.number);
    Constant intrinsic;
    if (known && known->head.operation == CONSTANT_INTRINSIC)
        call.callee = look_up_intrinsic(reader->index, callee.number, &intrinsic);
    else if (known && known->head.operation == CONSTANT_ASSEMBLY)
        call.callee = known;
    reader->operands.count = reader->parameters.count = 0;
    VECTOR_PUSH(stream->arena, &reader->operands, call.callee ? 0 : value_of(reader, callee));
    bool is_dropped = call.callee && is_dropped_call(call.callee);
    if (!is_dropped)
        take_arguments(reader, type);
    if (reader->bundles.count && !(call.callee && has_idle_bundles(call.callee, type->result)))
        read_bundles(reader);
    reader->bundles.count = 0;
    call.operands = reader->operands.items;
    call.site.signature =
        (Signature){.convention = find_convention(markers >> 1 & CONVENTION_BITS, stream->arena->failure, 0),
                    .result = {.type = type->result},
                    .parameters = reader->parameters.items,
                    .parameter_count = reader->parameters.count,
                    .fixed_count = type->parameter_count,
                    .is_variadic = type->is_variadic};
    call.site.inlining =
        requested_inlining(apply_attribute_list(reader->index, stream, attributes, &call.site.signature));
    return add_call(&reader->body, &call);
}

static Value read_next_argument(BodyReader *reader)
{
    Value list = take_value_of_type(reader, take_type(reader->index, &reader->stream));
    return add_next_argument(&reader->body, list, take_type(reader->index, &reader->stream));
}

static Value read_branch(BodyReader *reader)
{
    Label targets[2] = {take_label(&reader->stream)};
    if (!operands_left(&reader->stream))
        return add_terminator(&reader->body, IR_JUMP, NULL, 0, targets, 1);
    targets[1] = take_label(&reader->stream);
    Value condition = take_value_of_type(reader, TYPE_I1);
    return add_terminator(&reader->body, IR_BRANCH, &condition, 1, targets, 2);
}

static void read_switch(BodyReader *reader)
{
    Stream *stream = &reader->stream;
    IndexVector *operands = &reader->operands, *targets = &reader->targets;
    Type type = take_type(reader->index, stream);
    operands->count = targets->count = 0;
    do {
        VECTOR_PUSH(stream->arena, operands,
                    operands->count ? take_absolute_value(reader, type) : take_value_of_type(reader, type));
        VECTOR_PUSH(stream->arena, targets, take_label(stream));
    } while (operands_left(stream));
    add_terminator(&reader->body, IR_SWITCH, operands->items, operands->count, targets->items, targets->count);
}

static void read_return(BodyReader *reader)
{
    Value result = operands_left(&reader->stream) ? take_value(reader) : 0;
    add_terminator(&reader->body, IR_RETURN, &result, result != 0, NULL, 0);
}

static Value read_instruction(BodyReader *reader)
{
    switch (reader->stream.code) {
    case CODE_BINARY:
    case CODE_COMPARISON: return read_binary(reader);
    case CODE_CAST:
    case CODE_NEGATION:
    case CODE_FREEZE: return read_unary(reader);
    case CODE_SELECT: return read_select(reader);
    case CODE_EXTRACT_LANE:
    case CODE_INSERT_LANE: return read_lane(reader);
    case CODE_SHUFFLE: return read_shuffle(reader);
    case CODE_EXTRACT:
    case CODE_INSERT: return read_member(reader);
    case CODE_ADDRESS: return read_address(reader);
    case CODE_ALLOCA: return read_alloca(reader);
    case CODE_LOAD: return read_load_or_store(reader, IR_LOAD, false);
    case CODE_ATOMIC_LOAD: return read_load_or_store(reader, IR_LOAD, true);
    case CODE_STORE: return read_load_or_store(reader, IR_STORE, false);
    case CODE_ATOMIC_STORE: return read_load_or_store(reader, IR_STORE, true);
    case CODE_OLD_ATOMIC:
    case CODE_ATOMIC: return read_atomic(reader);
    case CODE_COMPARE_EXCHANGE: return read_compare_exchange(reader);
    case CODE_FENCE: return read_fence(reader);
    case CODE_PHI: return read_phi(reader);
    case CODE_CALL: return read_call(reader);
    case CODE_NEXT_ARGUMENT: return read_next_argument(reader);
    case CODE_BRANCH: return read_branch(reader);
    case CODE_SWITCH: read_switch(reader); return 0;
    case CODE_RETURN: read_return(reader); return 0;
    case CODE_UNREACHABLE: add_terminator(&reader->body, IR_UNREACHABLE, NULL, 0, NULL, 0); return 0;
    case CODE_INVOKE: REFUSE(&reader->body, "invoke is not supported");
    case CODE_INDIRECT_BRANCH: REFUSE(&reader->body, "indirectbr is not supported");
    case CODE_CALL_BRANCH: REFUSE(&reader->body, "callbr is not supported");
    default:
        REFUSE(&reader->body, "instructions of kind %llu are not supported", (unsigned long long)reader->stream.code);
    }
}

static bool says_nothing(uint64_t code)
{
    return code == CODE_BLOCK_COUNT || code == CODE_SAME_LOCATION ||
           (code >= CODE_BLOCK_USERS && code <= CODE_LAST_DEBUG_RECORD);
}

static void read_record(BodyReader *reader)
{
    Stream *stream = &reader->stream;
    Body *body = &reader->body;
    if (stream->code == CODE_LOCATION) {
        if (!body->module->source->options.drops_source_lines)
            note_source_line(body, (uint32_t)operand_at(stream, 0), (uint32_t)operand_at(stream, 1),
                             (MetadataNode)operand_at(stream, 2));
    } else if (stream->code == CODE_OPERAND_BUNDLE) {
        VECTOR_PUSH(body->scratch, &reader->bundles, stream->start);
    } else if (!says_nothing(stream->code)) {
        body->builder.location++;
        if (!body->builder.block)
            start_block(body, reader->next_label++);
        Value value = read_instruction(reader);
        VECTOR_PUSH(body->scratch, &reader->instructions, value);
        if (type_of(body->function, value) != TYPE_VOID)
            define_value(reader, value);
    }
}

/* A record has pairs of a kind and a node, after the instruction's number unless they are the function's. */
static void read_attachments(BodyReader *reader, Stream *stream)
{
    while (next_record(stream)) {
        bool is_of_function = operands_left(stream) % 2 == 0;
        uint64_t instruction = is_of_function ? 0 : take(stream);
        if (instruction >= reader->instructions.count)
            refuse_damaged(stream, "metadata is attached to no instruction");
        reader->body.builder.location = reader->first_location + (Location)instruction + 1;
        while (operands_left(stream)) {
            Attachment kind = integer_map_get(&reader->index->attachments, take(stream));
            MetadataNode node = (MetadataNode)take(stream) + 1;
            if (is_of_function)
                reader->attachments[kind] = node;
            else if (kind)
                attach_metadata(&reader->body, reader->instructions.items[instruction], kind, node);
        }
    }
}

static void read_constants(BodyReader *reader, Stream *stream)
{
    if (reader->next_number != reader->constants.first || reader->instructions.count)
        refuse_damaged(stream, "a function's constants come too late");
    read_constant_block(reader->body.module, &reader->constants, stream);
    uint32_t count = reader->constants.constants.count;
    extend_values(reader, count);
    reader->next_number += count;
}

static void read_inner_block(BodyReader *reader)
{
    Stream stream = open_found_block(&reader->stream);
    switch (reader->stream.code) {
    case BLOCK_CONSTANTS: read_constants(reader, &stream); break;
    case BLOCK_METADATA: read_metadata_block(&reader->metadata, &stream, NULL); break;
    case BLOCK_ATTACHMENTS: read_attachments(reader, &stream); break;
    case BLOCK_VALUE_NAMES: reader->value_names = reader->stream.start; break;
    }
}

static const String *read_parameter_names(BodyReader *reader)
{
    enum { VALUE_NAME = 1 };
    uint32_t count = reader->body.function->signature->parameter_count;
    String *names = NEW_ZEROS(reader->body.scratch, String, count);
    if (!reader->value_names)
        return names;
    Stream stream = open_block(&reader->index->file, reader->value_names, reader->body.scratch);
    while (next_record(&stream)) {
        uint64_t index = take(&stream) - reader->first_number;
        if (stream.code == VALUE_NAME && index < count)
            names[index] = take_string(&stream, operands_left(&stream));
    }
    return names;
}

Function *read_bitcode_body(const Module *module, SymbolId symbol, const Target *target, Arena *arena, Arena *scratch)
{
    const BitcodeIndex *index = module->source->bitcode;
    const Symbol *function = symbol_at(module, symbol);
    uint32_t first = index->constants.constants.count, parameter_count = function->function.signature.parameter_count;
    BodyReader reader = {.stream = open_block(&index->file, module->source->definitions[symbol].position, scratch),
                         .index = index,
                         .constants = {.outer = &index->constants, .first = first + parameter_count},
                         .metadata = {.outer = &index->metadata, .constants = &reader.constants},
                         .first_number = first,
                         .next_number = first};
    Body *body = &reader.body;
    start_body(body, module, symbol, target, arena, scratch);
    body->builder.location = reader.first_location = (Location)(body->definition->position / 8);
    body->metadata = bitcode_metadata_reader(&reader.metadata, scratch);
    VECTOR_RESERVE(scratch, &reader.values, function->function.body_size);
    VECTOR_RESERVE(scratch, &reader.instructions, function->function.body_size);
    for (uint32_t i = 0; i < parameter_count; i++)
        define_value(&reader, argument_value(body, i));
    for (Found found; (found = next_entry(&reader.stream)) != FOUND_END;) {
        if (found == FOUND_RECORD)
            read_record(&reader);
        else
            read_inner_block(&reader);
    }
    note_definition(body, reader.attachments[ATTACHED_LOCATION]);
    if (function->function.signature.convention == CONVENTION_KERNEL)
        describe_kernel(module, symbol, &body->metadata, reader.attachments, read_parameter_names(&reader));
    return finish_body(body);
}
