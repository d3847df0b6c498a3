/* What symbols are called in the output. */
#pragma once

#include "ir/module.h"
#include "support/buffer.h"

String joined(Arena *arena, String first, String second);

/* The name in the symbol table. */
String object_name(const Module *module, SymbolId symbol, Arena *arena);

static inline String descriptor_name(String kernel, Arena *arena)
{
    return joined(arena, kernel, STRING(".kd"));
}

/* For the assembler: in quotes, unless it is an identifier. */
void print_name(Buffer *text, String name);
