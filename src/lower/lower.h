/* Turns the source form into the legal form. This is all that can occur afterwards.
 *
 * Types. i1, i32, i64, f16, f32, f64, the pairs v2i16, v2f16, v2bf16 and v2f32, and tuples <N x i32> with N > 2: two
 * plain registers are an i64. Every target can hold each of them. A bfloat lives in an i32, as narrow integers do.
 *
 * Moving bits, on every target. PHI takes any type, SELECT any but a tuple, OPAQUE and PIN any but those and i1.
 *   BITCAST       between types of as many registers. From i32 to f16 it takes the low half.
 *   EXTRACT       from and to any types of whole registers, so it needs no BITCAST; register 0 of an i64 is its
 *                 truncation. TRUNC and FREEZE do not occur.
 *   COMPOSE       likewise; or a 16-bit pair from the low halves of two operands, each an f16 or an i32.
 *   EXTRACT_LANE  an f16 or i32 from a 16-bit pair, by a constant; or an i32 from a tuple, by a variable.
 *   INSERT_LANE   an i32 into a tuple, by a variable. Both take 8 to 32 registers, and an index that is in range.
 *
 * Arithmetic is what is_legal_operation() allows: see the table in legal.c. Operands have the result's type, but for
 * shift amounts and LDEXP's exponent (an i32, which for f16 fits 16 bits), and for these:
 *   ZEXT, SEXT                 i1 to i32, i32 to i64
 *   FPEXT, FPTRUNC             between f16 and f32, between f32 and f64
 *   FPTOSI, FPTOUI             f32 or f64 to i32. They saturate, and NaN gives 0. SITOFP and UITOFP go the other way.
 *   CTPOP, FIND_*_BIT          i32 or i64 to i32
 * MINNUM and MAXNUM are v_min and v_max: operands that must be quieted first go through CANONICALIZE.
 * A MACHINE operation exists on the target. Its operands and result have any type of the right size, and a lane mask is
 * an i1. It keeps the fast-math flags. An accumulator is an ordinary operand.
 *
 * Memory. An address is an i64 in the flat, global and constant spaces and an i32 in LDS, region and private memory;
 * there are no others. A LOAD or STORE moves what is_legal_access() allows: 1 or 2 bytes of an i32 (see `variant`), or
 * all of any type but i1 and f16. ATOMIC and COMPARE_EXCHANGE are on i32 and i64, and the floating ATOMICs on f32, f64,
 * v2f16 and v2bf16. ADDRESS is an i64 or i32, STACK_SLOT an i32. INPUT is an i64 for pointers and the dispatch id, and
 * otherwise an i32; a work-item id is that one dimension's, and comes wrapped in a NARROW.
 *
 * Kernel arguments are invariant constant loads from INPUT_ARGUMENT_POINTER. Only where preloaded_words() is not 0 has
 * a kernel any ARGUMENT: the i32 at byte 4 * immediate of its argument segment.
 *
 * Other functions pass *parts*: values of one register, of any type but i1, already extended as zeroext and signext
 * ask. Each parameter has count_parts() of them. ARGUMENT's immediate counts parts through all parameters, and it is
 * divergent unless inreg. RETURN's operands are the result's parts; a shader returns those of floating type in VGPRs.
 * CALL's operands are the callee (an ADDRESS or any i64) and the parts; its value is the result's parts, as one part,
 * an i64 or a tuple. Three cases add to that:
 *   - if returns_in_memory(), a private address comes before all parts, and no part is returned;
 *   - a byval parameter is one part in the callee, the private address of its copy on the stack. The caller passes the
 *     contents, as divide_up(size, 4) parts that go on the stack. byref and sret are plain pointers;
 *   - a variadic function has two last parts instead of its variadic arguments: the flat address where they lie.
 *
 * INTRINSIC and ASSEMBLY keep one operand for each of the source's, and one result. An i1, f16, f32, f64 or pair keeps
 * its type. Anything else is packed into register_count() registers: an i32 (with undefined upper bits if it is
 * narrower, except that a constant is zero-extended), an i64 or a tuple. A struct result is its members' registers, one
 * after another. An INTRINSIC has one more operand, the last: an i32 constant that holds the source Type of its result
 * (of a struct, the first member) or, if it has none, of its first operand. Only amdgcn intrinsics that are not one
 * MACHINE operation or INPUT remain, with those that touch the machine's state (trap, read_register, stacksave ...),
 * and these of our own, which have no last operand:
 *   DIVIDE_STEPS(n, d, r, flag)  f32, with denormals switched on for the first six steps: e = fma(-d, r, 1);
 *                                r = fma(e, r, r); q = n * r; e = fma(-d, q, n); q = fma(e, r, q); e = fma(-d, q, n);
 *                                v_div_fmas(e, r, q, flag). Only in functions that may flush f32 denormals.
 *   APERTURE(space)              i64, from gfx9 on: src_shared_base or src_private_base; with a space of SPACE_FLAT,
 *                                gfx1250's src_flat_scratch_base.
 *   DYNAMIC_ALLOCA(bytes, alignment)  i32 */
#pragma once

#include "ir/function.h"

/* Needs a graph without switches. Leaves the blocks in order. */
void lower_function(Function *function);

/* The type is the result's, but the operand's for comparisons, IS_CLASS, bit counts and FPTO*I. */
bool is_legal_operation(const Target *target, Operation operation, Type type);

/* Of 1, 2, 4, 8, 12 or 16 bytes. LDS takes 8 and 16 bytes at half their alignment, through the two-address forms.
 * Merging may also make scalar loads of 32 and 64 bytes, once it knows that the address is uniform. */
bool is_legal_access(const Target *target, AddressSpace space, unsigned bytes, unsigned alignment);

/* The plain type of so many registers. */
static inline Type tuple_type(unsigned registers)
{
    return registers <= 2 ? integer_type(32 * registers) : vector_type(TYPE_I32, registers);
}

unsigned count_parts(const Function *function, Type type);
bool returns_in_memory(const Function *function, const Signature *signature);

/* How many words of a kernel's argument segment arrive in SGPRs: those of its leading inreg parameters that fit. */
unsigned preloaded_words(const Function *function);
