/* The IR as text, for people: one line for each node, in either form. */
#pragma once

#include "ir/function.h"

/* In LLVM's spelling. */
void print_type(Buffer *buffer, const Module *module, Type type);

/* For messages. */
const char *type_name(const Module *module, Type type, Arena *arena);

/* Where in the program's source a location comes from, or zeros. */
SourceLine source_line_at(const Function *function, Location location);

/* Without a newline. */
void print_node(Buffer *buffer, const Function *function, Value value);

void print_function(Buffer *buffer, const Function *function);

/* The symbols and what is known about them, without bodies. */
void print_module(Buffer *buffer, const Module *module);

/* To stderr, for debugging. */
void dump_function(const Function *function);
