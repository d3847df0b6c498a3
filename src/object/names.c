#include "object/names.h"

String joined(Arena *arena, String first, String second)
{
    Buffer both = {.arena = arena};
    VECTOR_RESERVE(arena, &both, first.length + second.length + 1);
    buffer_string(&both, first);
    buffer_string(&both, second);
    return buffer_contents(&both);
}

String object_name(const Module *module, SymbolId symbol, Arena *arena)
{
    String name = symbol_at(module, symbol)->name;
    if (name.length > 1 && name.bytes[0] == '\1') /* LLVM's mark for a name that must be kept as it is */
        return (String){name.bytes + 1, name.length - 1};
    if (!name.length) {
        Buffer numbered = {.arena = arena};
        buffer_text(&numbered, "__unnamed_");
        buffer_decimal(&numbered, symbol);
        name = buffer_contents(&numbered);
    }
    return symbol_at(module, symbol)->linkage == LINKAGE_PRIVATE ? joined(arena, STRING(".L"), name) : name;
}

static bool is_identifier(String name)
{
    for (size_t i = 0; i < name.length; i++) {
        char character = name.bytes[i], letter = (char)(character | 0x20);
        bool may_follow = (character >= '0' && character <= '9') || character == '$';
        if (!(letter >= 'a' && letter <= 'z') && character != '_' && character != '.' && !(i && may_follow))
            return false;
    }
    /* A dot alone is the current place, and one before a digit starts a number. */
    return name.bytes[0] != '.' || (name.length > 1 && name.bytes[1] > '9');
}

void print_name(Buffer *text, String name)
{
    if (is_identifier(name)) {
        buffer_string(text, name);
        return;
    }
    buffer_character(text, '"');
    for (size_t i = 0; i < name.length; i++) {
        if (name.bytes[i] == '"' || name.bytes[i] == '\\')
            buffer_character(text, '\\');
        buffer_character(text, name.bytes[i]);
    }
    buffer_character(text, '"');
}
