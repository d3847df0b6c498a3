/* LDS that each work-item has to itself, as a faster place than scratch for an alloca. */
#pragma once

#include "ir/function.h"

/* Builds a pointer to so many bytes, a multiple of the alignment, at the kernel's entry. Gives 0 if the kernel cannot
 * tell how much LDS is spare, or would lose too many waves. Unless the pieces need to be spread over the banks, they
 * are packed where that makes them fit. */
Value reserve_item_lds(Function *function, uint32_t size, uint32_t alignment, bool needs_spread);

/* The most that the kernel's own variables take, or UINT32_MAX if the launch or a callee has a say. */
uint32_t own_lds_bytes(Function *function);
