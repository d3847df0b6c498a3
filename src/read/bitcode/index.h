/* The tables of a module in bitcode, which records refer to by number. */
#pragma once

#include "read/attributes.h"
#include "read/bitcode/stream.h"
#include "read/constant.h"
#include "read/metadata.h"
#include <stdatomic.h>

enum {
    BLOCK_INFORMATION = 0,
    BLOCK_MODULE = 8,
    BLOCK_ATTRIBUTE_LISTS = 9,
    BLOCK_ATTRIBUTE_GROUPS = 10,
    BLOCK_CONSTANTS = 11,
    BLOCK_FUNCTION = 12,
    BLOCK_VALUE_NAMES = 14,
    BLOCK_METADATA = 15,
    BLOCK_ATTACHMENTS = 16,
    BLOCK_TYPES = 17,
    BLOCK_BUNDLE_TAGS = 21,
    BLOCK_METADATA_KINDS = 22,
    BLOCK_STRINGS = 23,
    BLOCK_SCOPE_NAMES = 26,
};

typedef struct {
    Type type;
    /* Of a function type. */
    Type result;
    uint32_t parameter_count;
    bool is_variadic;
    const Type *parameters;
} TypeEntry;

typedef struct {
    uint32_t slot; /* 0 for the result, then the parameters; or FUNCTION_SLOT */
    Parameter parameter;
    const AttributeSet *set;
} AttributeGroup;
#define FUNCTION_SLOT UINT32_MAX

typedef VECTOR(const AttributeGroup *) AttributeList;

/* A function's numbers for values and metadata follow the module's, so its tables have the module's as `outer`. */
typedef struct ConstantTable {
    const struct ConstantTable *outer;
    uint32_t first;
    VECTOR(Constant) constants; /* the module's begins with its symbols */
} ConstantTable;

typedef struct {
    uint64_t position; /* of a record in bits, or of a string in bytes */
    uint32_t length;
    bool is_string;
} MetadataEntry;

typedef struct MetadataTable {
    const struct MetadataTable *outer;
    const ConstantTable *constants;
    Stream block;
    VECTOR(MetadataEntry) entries;
} MetadataTable;

/* Only `intrinsics` changes once the module has been read. */
typedef struct BitcodeIndex {
    Bitstream file;
    VECTOR(TypeEntry) types;
    VECTOR(AttributeList) attribute_lists;
    ConstantTable constants;
    atomic_uint *intrinsics; /* by constant: what find_intrinsic() gives, or 0 until its first call is read */
    MetadataTable metadata;
    IntegerMap attachments; /* by the number of their kind */
    VECTOR(String) scope_names;
    uint64_t bundle_tags; /* where their block is */
} BitcodeIndex;

void read_type_block(const Module *module, BitcodeIndex *index, Stream *stream);

static inline const TypeEntry *take_type_entry(const BitcodeIndex *index, Stream *stream)
{
    uint64_t number = take(stream);
    if (UNLIKELY(number >= index->types.count))
        refuse_damaged(stream, "a type is not defined");
    return &index->types.items[number];
}

static inline Type take_type(const BitcodeIndex *index, Stream *stream)
{
    return take_type_entry(index, stream)->type;
}

/* One more than its logarithm, or 0 for none. */
uint32_t decode_alignment(const Stream *stream, uint64_t encoded);

/* The map takes a group's number to one more than its place in the vector. */
typedef struct {
    VECTOR(AttributeGroup) groups;
    IntegerMap places;
} AttributeGroups;

void read_attribute_groups(const BitcodeIndex *index, AttributeGroups *groups, Stream *stream);
void read_attribute_lists(BitcodeIndex *index, const AttributeGroups *groups, Stream *stream);

/* Gives the parameters and the result, which have their types, the attributes of a list. Returns the function's own. */
const AttributeSet *apply_attribute_list(const BitcodeIndex *index, const Stream *stream, uint64_t list,
                                         Signature *signature);

/* Steps over a range of integers, and gives its range_bits(). */
unsigned take_range(Stream *stream, uint64_t width);

/* The table must not grow afterwards. */
void read_constant_block(const Module *module, ConstantTable *table, Stream *stream);

static inline const Constant *find_constant(const ConstantTable *table, uint64_t number)
{
    if (number < table->first)
        table = table->outer;
    return number - table->first < table->constants.count ? &table->constants.items[number - table->first] : NULL;
}

/* These take what follows the operands in both instructions and constant expressions. */
NodeHead take_binary_head(Stream *stream, uint64_t opcode, Type type);
NodeHead take_cast_head(Stream *stream, uint64_t opcode, Type type);
NodeHead take_comparison_head(Stream *stream);
uint16_t decode_float_flags(uint64_t encoded);
uint16_t decode_address_flags(uint64_t encoded);

typedef struct {
    String name;       /* empty for what is attached to a variable or a declaration */
    uint64_t position; /* of the record that lists its nodes */
} NamedMetadata;
typedef VECTOR(NamedMetadata) NamedMetadataList;

/* Notes where each node is. */
void read_metadata_block(MetadataTable *table, Stream *stream, NamedMetadataList *named);
MetadataReader bitcode_metadata_reader(const MetadataTable *table, Arena *arena);
MetadataItem read_metadata_item(const MetadataTable *table, MetadataNode node, Arena *arena);
