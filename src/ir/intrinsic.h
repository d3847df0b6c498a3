/* What the rows of intrinsics.def say, beyond a name and properties. */
#pragma once

#include "ir/operation.h"

typedef enum {
    CLASS_EXPANDED,      /* gone from the legal form */
    CLASS_ALU,           /* becomes MACHINE(opcode) of its arguments, with a last constant as the clamp bit */
    CLASS_INSTRUCTION,   /* the opcode, with operands and fields as the letters say */
    CLASS_EACH_REGISTER, /* likewise, once for each register of its value */
    CLASS_MATRIX,
    CLASS_LDS,
    CLASS_GLOBAL,
    CLASS_FLAT,
    CLASS_BUFFER, /* the opcode is that for one register */
    CLASS_IMAGE,
    CLASS_SPECIAL, /* selected by code of its own */
} IntrinsicClass;

/* `arguments` has a letter for each. A capital marks one that must be a constant.
 *
 *   v  the next source                             K  the next source, or what the class makes of it
 *   u  the next source, from the first lane        O  the offset field, or SOPP's and SOPK's
 *   t  the old value of the result, tied to it     P  the cache policy
 *   m  M0, from the first lane                     C  clamp
 *   a  an address                                  F  a buffer's format; a matrix operand's
 *   l  an LDS address beside a global one          N  the next source is negated, or signed
 *   d  data                                        M  the next source's neg and abs bits
 *   x  the expected value                          H  the result goes to the high half
 *   i  a buffer's index                            W  source 0 is taken from the high half
 *   o  a buffer's offset                           B  byte_select      S  scale_select      T  truth_table
 *   s  a buffer's scalar offset                    I  fetch_inactive   L  bound_control     X  ignored
 *   r  a resource                                  Z  cbsz             Y  abid              G  blgp
 *   p  a sampler                                   E  a scale's place  Q  a scale's format  R  reuse of A, then of B */
typedef struct {
    uint16_t opcode;
    uint8_t class;
    char arguments[17];
} IntrinsicForm;

extern const IntrinsicForm intrinsic_forms[INTRINSIC_COUNT];

/* Each has a bit for each argument. Scalar ones need a loop over their values when they are divergent. */
unsigned intrinsic_constant_operands(Intrinsic intrinsic);
unsigned intrinsic_scalar_operands(Intrinsic intrinsic);

/* The operands of memcpy, memmove and memset, whose source is a byte. The reader adds the alignments. */
enum {
    MOVE_DESTINATION,
    MOVE_SOURCE,
    MOVE_LENGTH,
    MOVE_IS_VOLATILE,
    MOVE_DESTINATION_ALIGNMENT,
    MOVE_SOURCE_ALIGNMENT
};
