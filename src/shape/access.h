/* Questions about memory accesses in the legal form. */
#pragma once

#include "analysis/dependence.h"
#include "ir/build.h"
#include "ir/layout.h"
#include "rewrite/simplify.h"

/* A constant address has the base 0 of its type. */
typedef struct {
    Value base;
    int64_t offset;
} Address;

static inline Address split_address(Function *function, Value address)
{
    Type type = type_of(function, address);
    uint64_t bits;
    if (get_constant(function, address, &bits))
        return (Address){constant(function, type, 0), sign_extend(bits, type_bits(type))};
    if (operation_of(function, address) == IR_ADD && get_constant(function, operand(function, address, 1), &bits))
        return (Address){operand(function, address, 0), sign_extend(bits, type_bits(type))};
    return (Address){address, 0};
}

static inline bool is_global_space(AddressSpace space)
{
    return space == SPACE_GLOBAL || space == SPACE_CONSTANT;
}

/* The launch provides these aligned, and any word from their start up to one that is loaded can be read. */
static inline bool is_launch_pointer(const Function *function, Value base)
{
    const Node *node = node_at(function, base);
    return node->operation == IR_INPUT &&
           (node->immediate == INPUT_ARGUMENT_POINTER || node->immediate == INPUT_HIDDEN_ARGUMENT_POINTER ||
            node->immediate == INPUT_DISPATCH_POINTER);
}

static inline KernelLayout argument_layout_of(const Function *function)
{
    return lay_out_kernel_arguments(function->module, function->signature, function->target->system, function->scratch);
}

/* Whether a block can use another's values without taking them out of a loop, which might need a LEAVE_LOOP. */
static inline bool is_visible_from(const Function *function, BlockId home, BlockId block)
{
    BlockId loop = block_at(function, home)->place.loop;
    return dominates(function, home, block) && (!loop || loop_contains(function, loop, block));
}

static inline unsigned loop_depth_of(const Function *function, Value value)
{
    return block_at(function, node_at(function, value)->block)->place.loop_depth;
}

void shape_buffer_offset(Simplifier *simplifier, Value value);
void merge_buffer_accesses(Function *function, BlockId block);
