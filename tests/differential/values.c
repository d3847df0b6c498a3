/* Writes lines, and finds or makes values of any type. */
#include "generator.h"
#include "ir/print.h"
#include <stdarg.h>
#include <stdio.h>

static Text format_list(Generator *generator, const char *pattern, va_list arguments)
{
    char text[8192];
    size_t length = (size_t)vsnprintf(text, sizeof text, pattern, arguments);
    return arena_copy(generator->arena, text, MINIMUM(length + 1, sizeof text));
}

#define FORMAT_ARGUMENTS(text, pattern)                     \
    va_list arguments;                                      \
    va_start(arguments, pattern);                           \
    Text text = format_list(generator, pattern, arguments); \
    va_end(arguments)

Text format(Generator *generator, const char *pattern, ...)
{
    FORMAT_ARGUMENTS(text, pattern);
    return text;
}

Text spell(Generator *generator, Type type)
{
    return type_name(NULL, type, generator->arena);
}

Buffer *add_line(Generator *generator, const char *pattern, ...)
{
    FORMAT_ARGUMENTS(text, pattern);
    Buffer *line = NEW_ARRAY(generator->arena, Buffer, 1);
    *line = (Buffer){.arena = generator->arena};
    buffer_text(line, text);
    VECTOR_PUSH(generator->arena, &generator->lines, line);
    return line;
}

Text define_as(Generator *generator, char letter, Text type, const char *pattern, ...)
{
    FORMAT_ARGUMENTS(text, pattern);
    Text name = format(generator, "%%%c%u", letter, generator->next_name++);
    add_line(generator, "  %s = %s ; %s", name, text, type);
    generator->budget--;
    return name;
}

Text offer(Generator *generator, Type type, Text name)
{
    VECTOR_PUSH(generator->arena, &generator->pool, (Entry){name, type, false});
    return name;
}

Type random_type(Generator *generator)
{
    return generator->palette[below(generator, generator->palette_size)];
}

static Text scalar_text(Generator *generator, Type type, Bits bits)
{
    if (type == TYPE_I1)
        return bits & 1 ? "true" : "false";
    if (is_floating(type) && type_bits(type) == 16)
        return format(generator, "0x%c%04X", type == TYPE_F16 ? 'H' : 'R', (unsigned)bits);
    if (is_floating(type))
        return format(generator, "0x%016llX", BIT_CAST(unsigned long long, double, float_value(type, (uint64_t)bits)));
    __int128 value = signed_value(bits, type_bits(type));
    if (value == (long long)value)
        return format(generator, "%lld", (long long)value);
    return format(generator, "u0x%llX%016llX", (unsigned long long)((bits & bits_mask(type_bits(type))) >> 64),
                  (unsigned long long)bits);
}

Text integer_text(Generator *generator, Type type, Bits bits)
{
    Text scalar = scalar_text(generator, element_type(type), bits);
    return vector_lanes(type) ? format(generator, "splat (%s %s)", spell(generator, element_type(type)), scalar)
                              : scalar;
}

Text random_constant(Generator *generator, Type type)
{
    Type element = element_type(type);
    if (is_floating(type) && chance(generator, 50)) /* what the algebraic rules look for */
        return integer_text(generator, type,
                            round_to_type(element, ONE_OF(generator, 0.0, 0.0, -0.0, -0.0, 1, -1, 2, 0.5)));
    if (!vector_lanes(type) || chance(generator, 50))
        return integer_text(generator, type,
                            is_floating(type) ? random_float(&generator->state, element)
                                              : random_integer(&generator->state, type_bits(element)));
    Text text = "<";
    for (unsigned i = 0; i < vector_lanes(type); i++)
        text = format(generator, "%s%s%s %s", text, i ? ", " : "", spell(generator, element),
                      random_constant(generator, element));
    return format(generator, "%s>", text);
}

/* Favours the latest values, so that they form chains. A type of TYPE_VOID stands for any pointer. */
static Entry *find_entry(Generator *generator, Type type)
{
    Entry *found = NULL;
    for (uint32_t i = generator->pool.count; i--;) {
        Entry *entry = &generator->pool.items[i];
        if (type ? entry->type != type : type_kind(entry->type) != KIND_POINTER)
            continue;
        found = entry;
        if (chance(generator, entry->is_used ? 25 : 60))
            break;
    }
    if (found)
        found->is_used = true;
    return found;
}

Entry pick_pointer(Generator *generator)
{
    return *find_entry(generator, TYPE_VOID);
}

Text make_private_pad(Generator *generator)
{
    Text pad = define_as(generator, 'k', "ptr addrspace(5)", "alloca %s, align 16, addrspace(5)",
                         ONE_OF(generator, "[16 x i32]", "[64 x i8]", "<16 x float>"));
    add_line(
        generator,
        "  call void @llvm.memcpy(ptr addrspace(5) align 16 %s, ptr addrspace(1) align 16 %%slab, i32 %d, i1 false)",
        pad, PAD_BYTES);
    return pad;
}

Text make_lds_pad(Generator *generator, unsigned number)
{
    Text pad = define_as(generator, 'k', "ptr addrspace(3)",
                         "getelementptr inbounds [%d x i8], ptr addrspace(3) @pads%u, i32 %%item", PAD_BYTES, number);
    add_line(
        generator,
        "  call void @llvm.memcpy(ptr addrspace(3) align 16 %s, ptr addrspace(1) align 16 %%slab, i32 %d, i1 false)",
        pad, PAD_BYTES);
    return pad;
}

/* Only private and flat pointers are asked for where the pool may have none. */
static Text make_pointer_of(Generator *generator, Type type)
{
    if (address_space(type) == SPACE_PRIVATE)
        return make_private_pad(generator);
    Entry from = pick_pointer(generator);
    if (address_space(from.type) == SPACE_FAT_BUFFER)
        from = (Entry){"%slab", pointer_type(SPACE_GLOBAL), true};
    return DEFINE(generator, type, "addrspacecast %s %s to ptr", spell(generator, from.type), from.name);
}

static Text make_fresh(Generator *generator, Type type)
{
    if (type_kind(type) == KIND_POINTER)
        return make_pointer_of(generator, type);
    if (element_type(type) == TYPE_I1 && chance(generator, 90))
        return make_comparison(generator, vector_lanes(type));
    Entry *other = find_entry(generator, random_type(generator));
    if (other && other->type != type && vector_lanes(other->type) == vector_lanes(type) && chance(generator, 50))
        return convert(generator, *other, type);
    if (type == TYPE_I32 && chance(generator, 15))
        return "%item";
    return load_input(generator, type, "");
}

Text pick_variable(Generator *generator, Type type)
{
    unsigned fresh_percent = type_kind(type) == KIND_POINTER ? 0 : element_type(type) == TYPE_I1 ? 50 : 12;
    Entry *entry = chance(generator, fresh_percent) ? NULL : find_entry(generator, type);
    if (entry)
        return entry->name;
    Text name = offer(generator, type, make_fresh(generator, type));
    VECTOR_LAST(&generator->pool).is_used = true;
    return name;
}

Text pick(Generator *generator, Type type)
{
    bool is_constant = type_kind(type) != KIND_POINTER && chance(generator, type == TYPE_I1 ? 6 : 25);
    return is_constant ? random_constant(generator, type) : pick_variable(generator, type);
}

Text pick_index(Generator *generator, unsigned limit)
{
    if (limit < 2 || chance(generator, 50))
        return format(generator, "%u", below(generator, limit));
    Text number = pick_variable(generator, TYPE_I32);
    return DEFINE_ADDRESS(generator, TYPE_I32, is_power_of_two(limit) ? "and i32 %s, %u" : "urem i32 %s, %u", number,
                          limit - is_power_of_two(limit));
}

static Text step_by(Generator *generator, Entry base, Text flags, unsigned stride, Text index_type, Text index)
{
    return define_as(generator, 'k', spell(generator, base.type), "getelementptr %s[%u x i8], %s %s, %s %s", flags,
                     stride, spell(generator, base.type), base.name, index_type, index);
}

Text index_into(Generator *generator, Entry base, unsigned stride, Text index)
{
    Text flags = ONE_OF(generator, "", "inbounds ", "inbounds nuw ");
    int detour = ONE_OF(generator, 1, 3, 64, 1000, 70000, -1, -5, -3000, INT32_MAX);
    unsigned choice = below(generator, 8);
    if (choice > 2 || (choice == 2 && (detour == INT32_MAX || address_space(base.type) == SPACE_FAT_BUFFER)))
        return step_by(generator, base, flags, stride, "i32", index);
    Text promise = ONE_OF(generator, "", "nsw ", "nuw ");
    Text away = define_as(generator, 'k', "i32", "add %si32 %s, %d", promise, index, -detour);
    if (choice == 2) {
        base.name = step_by(generator, base, "", stride, "i32", away);
        return step_by(generator, base, "", stride, "i32", format(generator, "%d", detour));
    }
    Text hidden =
        define_as(generator, 'k', "i32", "%s",
                  chance(generator, 50) ? format(generator, "freeze i32 %s", away)
                                        : format(generator, "call i32 @llvm.fshl(i32 %s, i32 %%item, i32 0)", away));
    Text back =
        define_as(generator, 'k', "i32", "add %si32 %s, %d", ONE_OF(generator, "", "nsw ", "nuw "), hidden, detour);
    if (choice == 1)
        return step_by(generator, base, flags, stride, "i64",
                       define_as(generator, 'k', "i64", "zext i32 %s to i64", back));
    return step_by(generator, base, flags, stride, "i32", back);
}

Text load_input(Generator *generator, Type type, Text qualifier)
{
    if (!is_storable(type)) {
        Type whole =
            vector_type(integer_type(MAXIMUM(8, 1u << bit_length(element_bits(type) - 1))), vector_lanes(type));
        return convert(generator, (Entry){load_input(generator, whole, qualifier), whole, true}, type);
    }
    Type pointer = pointer_type(SPACE_GLOBAL);
    unsigned alignment = ONE_OF(generator, 16, 16, 8, 4, 4, 2, 1);
    if (is_floating(type))
        alignment = MAXIMUM(alignment, element_bits(type) / 8);
    Text base = "%in";
    if (!chance(generator, generator->uniform_percent)) {
        Text index = chance(generator, 85) ? "%item" : pick_index(generator, MOST_ITEMS);
        base = index_into(generator, (Entry){base, pointer, true}, alignment * ONE_OF(generator, 1, 1, 2), index);
    }
    for (const Loop *loop = generator->loop; loop && chance(generator, 50); loop = loop->outer)
        base = index_into(generator, (Entry){base, pointer, true}, alignment, loop->fuel);
    unsigned offset = region_of(type) + below(generator, 1280 / alignment) * alignment;
    Text address =
        DEFINE_ADDRESS(generator, pointer, "getelementptr inbounds i8, ptr addrspace(1) %s, i64 %u", base, offset);
    return DEFINE(generator, type, "load %s%s, ptr addrspace(1) %s, align %u", qualifier, spell(generator, type),
                  address, alignment);
}

static Text convert_to_integer(Generator *generator, Entry from, Type to)
{
    Text source = spell(generator, from.type), target = spell(generator, to);
    char sign = ONE_OF(generator, 's', 'u');
    if (element_bits(to) < 16 || chance(generator, 50))
        return DEFINE(generator, to, "call %s @llvm.fpto%ci.sat(%s %s)", target, sign, source, from.name);
    /* A plain conversion needs a value that fits. */
    unsigned bits = MINIMUM(element_bits(to) - 2, element_type(from.type) == TYPE_F16 ? 15u : 62u);
    Text limit =
        integer_text(generator, from.type, round_to_type(element_type(from.type), (double)(UINT64_C(1) << bits)));
    Text magnitude = DEFINE(generator, from.type, "call %s @llvm.fabs(%s %s)", source, source, from.name);
    Type mask = vector_type(TYPE_I1, vector_lanes(to));
    Text fits = DEFINE(generator, mask, "fcmp olt %s %s, %s", source, magnitude, limit);
    Text safe = DEFINE(generator, from.type, "select %s %s, %s %s, %s %s", spell(generator, mask), fits, source,
                       sign == 's' ? from.name : magnitude, source, limit);
    return DEFINE(generator, to, "fpto%ci %s %s to %s", sign, source, safe, target);
}

Text convert(Generator *generator, Entry from, Type to)
{
    unsigned from_bits = element_bits(from.type), to_bits = element_bits(to);
    Text cast;
    if (from.type == to)
        return from.name;
    if (is_floating(from.type) && !is_floating(to))
        return convert_to_integer(generator, from, to);
    if (is_floating(from.type) && from_bits == to_bits) {
        Type between = vector_type(TYPE_F32, vector_lanes(to));
        return convert(generator, (Entry){convert(generator, from, between), between, true}, to);
    }
    if (is_floating(from.type))
        cast = from_bits < to_bits ? "fpext" : "fptrunc";
    else if (is_floating(to))
        cast = ONE_OF(generator, "sitofp", "sitofp", "uitofp", "uitofp nneg");
    else if (from_bits < to_bits)
        cast = ONE_OF(generator, "sext", "sext", "zext", "zext nneg");
    else
        cast = ONE_OF(generator, "trunc", "trunc", "trunc nuw", "trunc nsw");
    return DEFINE(generator, to, "%s %s %s to %s", cast, spell(generator, from.type), from.name, spell(generator, to));
}

void store_result(Generator *generator, Entry entry)
{
    if (type_kind(entry.type) == KIND_POINTER) {
        store_result(generator, (Entry){DEFINE(generator, TYPE_I32, "load i32, %s %s, align 4",
                                               spell(generator, entry.type), entry.name),
                                        TYPE_I32, true});
        return;
    }
    Type type = entry.type;
    if (!is_storable(type))
        type = vector_type(integer_type(MAXIMUM(8, 1u << bit_length(element_bits(type) - 1))), vector_lanes(type));
    Text value = convert(generator, entry, type);
    unsigned size = type_bits(type) / 8, alignment = chance(generator, 90) ? MINIMUM(size & -size, 16) : 1;
    uint32_t offset = (uint32_t)round_up(generator->result_offset, alignment);
    if (offset + size > SLAB_BYTES)
        offset = 2 * PAD_BYTES;
    generator->result_offset = offset + size;
    Text address = DEFINE_ADDRESS(generator, pointer_type(SPACE_GLOBAL),
                                  "getelementptr inbounds i8, ptr addrspace(1) %%slab, i64 %u", offset);
    add_line(generator, "  store %s %s, ptr addrspace(1) %s, align %u", spell(generator, type), value, address,
             alignment);
}
