/* Calls of intrinsics. */
#pragma once

#include "machine/select/selector.h"

/* The argument that has the letter in the intrinsic's row, or 0. */
Value lettered(const Selector *selector, Value call, char letter);
uint32_t constant_argument(const Selector *selector, Value argument);
Type source_type(const Selector *selector, Value call);
_Noreturn void refuse_intrinsic(const Selector *selector, Value call, const char *manner);
Opcode lds_filling_load(const Selector *selector, Value call, bool uses_buffer);
bool is_marked_copy(const Selector *selector, Value call); /* a load to LDS that only a wait for a mark covers */
void require_instruction(const Selector *selector, Value call, Opcode opcode);
void select_intrinsic(Selector *selector, Value value);
void select_buffer_access(Selector *selector, Value value);
void select_fat_pointer_load_to_lds(Selector *selector, Value value);
void select_image_access(Selector *selector, Value value);
void select_scalar_buffer_load(Selector *selector, Value value);
void select_special(Selector *selector, Value value);
void select_whole_wave(Selector *selector, Value value);
