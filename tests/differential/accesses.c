/* Loads, stores, atomics and copies. Work-items only meet in memory where the order among them is fixed. */
#include "generator.h"

typedef struct {
    Text pointer; /* with its type */
    unsigned alignment;
} Place;

static Place pick_place(Generator *generator, Entry base, unsigned size, unsigned alignment)
{
    unsigned count = (PAD_BYTES - size) / alignment + 1;
    Text index = generator->loop && count > 4 && chance(generator, 30)
                     ? define_as(generator, 'k', "i32", "call i32 @llvm.umin(i32 %s, i32 4)", generator->loop->fuel)
                     : pick_index(generator, count);
    Text address = index_into(generator, base, alignment, index);
    return (Place){format(generator, "%s %s", spell(generator, base.type), address), alignment};
}

static Place pick_any_place(Generator *generator, unsigned size)
{
    unsigned natural = MINIMUM(size & -size, 16),
             alignment = chance(generator, 70) ? natural : ONE_OF(generator, 1u, 2, 4, 8, 16);
    return pick_place(generator, pick_pointer(generator), size, alignment);
}

static Text random_synchronisation(Generator *generator)
{
    Text scope =
        ONE_OF(generator, "", "syncscope(\"agent\") ", "syncscope(\"workgroup\") ", "syncscope(\"wavefront\") ");
    return format(generator, "%s%s", scope, ONE_OF(generator, "monotonic", "monotonic", "seq_cst"));
}

static Text random_atomic(Generator *generator, Type type)
{
    if (is_floating(type))
        return ONE_OF(generator, "fadd", "fadd", "fsub", "fmax", "fmin", "xchg");
    return ONE_OF(generator, "add", "add", "sub", "and", "or", "xor", "max", "min", "umax", "umin", "xchg", "nand",
                  "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat");
}

static void make_atomic(Generator *generator, Type type, Place place)
{
    Text value = pick(generator, type), spelled = spell(generator, type), order = random_synchronisation(generator),
         old;
    if (is_floating(type) || chance(generator, 80)) {
        old = DEFINE(generator, type, "atomicrmw %s %s, %s %s %s", random_atomic(generator, type), place.pointer,
                     spelled, value, order);
    } else {
        Text expected = chance(generator, 50) ? pick(generator, type)
                                              : DEFINE(generator, type, "load %s, %s", spelled, place.pointer);
        Text pair_type = format(generator, "{ %s, i1 }", spelled);
        Text pair = define_as(generator, 'v', pair_type, "cmpxchg %s, %s %s, %s %s %s monotonic", place.pointer,
                              spelled, expected, spelled, value, order);
        offer(generator, TYPE_I1, DEFINE(generator, TYPE_I1, "extractvalue %s %s, 1", pair_type, pair));
        old = DEFINE(generator, type, "extractvalue %s %s, 0", pair_type, pair);
    }
    if (chance(generator, 60))
        offer(generator, type, old);
}

static void make_block_move(Generator *generator)
{
    unsigned size = 1 + below(generator, PAD_BYTES - 16);
    Text length = chance(generator, 70) ? format(generator, "%u", size) : pick_index(generator, size);
    Place to = pick_any_place(generator, size);
    int split = (int)(strrchr(to.pointer, ' ') - to.pointer);
    Text target = format(generator, "%.*s align %u%s", split, to.pointer, to.alignment, to.pointer + split);
    if (chance(generator, 30))
        add_line(generator, "  call void @llvm.memset(%s, i8 %s, i32 %s, i1 false)", target, pick(generator, TYPE_I8),
                 length);
    else if (chance(generator, 50))
        add_line(generator, "  call void @llvm.memcpy(%s, ptr addrspace(1) align 16 %%in, i32 %s, i1 false)", target,
                 length);
    else
        add_line(generator, "  call void @llvm.memmove(%s, %s, i32 %s, i1 false)", target,
                 pick_any_place(generator, size).pointer, length);
}

static void load_from_table(Generator *generator)
{
    Type type = ONE_OF(generator, TYPE_I32, TYPE_I32, TYPE_I64, has(generator, WITH_NARROW) ? TYPE_I8 : TYPE_I32);
    Text index = pick_index(generator, 8), spelled = spell(generator, type);
    Text address = DEFINE_ADDRESS(generator, pointer_type(SPACE_CONSTANT),
                                  "getelementptr %s, ptr addrspace(4) @table, i32 %s", spelled, index);
    offer(generator, type, DEFINE(generator, type, "load %s, ptr addrspace(4) %s", spelled, address));
}

void make_access(Generator *generator)
{
    Type type = random_type(generator);
    if (!is_storable(type) || type_bits(type) > 8 * PAD_BYTES)
        type = TYPE_I32;
    unsigned size = type_bits(type) / 8, choice = below(generator, 20);
    Text qualifier = chance(generator, 8) ? "volatile " : "", spelled = spell(generator, type);
    if (choice == 0) {
        make_block_move(generator);
    } else if (choice == 1) {
        load_from_table(generator);
    } else if (choice < 8 && has(generator, WITH_ATOMICS) && !vector_lanes(type) && is_power_of_two(size) &&
               size <= 8) {
        make_atomic(generator, type, pick_place(generator, pick_pointer(generator), size, size));
    } else if (choice % 2) {
        Place place = pick_any_place(generator, size);
        offer(generator, type,
              DEFINE(generator, type, "load %s%s, %s, align %u", qualifier, spelled, place.pointer, place.alignment));
    } else {
        Place place = pick_any_place(generator, size);
        /* A float that was computed may be a NaN, whose bits an integer load would not know. */
        Text value =
            is_floating(type) && chance(generator, 80) ? load_input(generator, type, "") : pick(generator, type);
        add_line(generator, "  store %s%s %s, %s, align %u", qualifier, spelled, value, place.pointer, place.alignment);
    }
}

void store_anywhere(Generator *generator, Entry value)
{
    Place place = pick_any_place(generator, type_bits(value.type) / 8);
    add_line(generator, "  store %s %s, %s, align %u", spell(generator, value.type), value.name, place.pointer,
             place.alignment);
}

/* The same memory for some work-items, through a flat pointer whose space cannot be inferred. */
static Entry disguise(Generator *generator, Entry pointer)
{
    Type flat = pointer_type(SPACE_FLAT);
    if (pointer.type == flat || address_space(pointer.type) == SPACE_FAT_BUFFER || !has(generator, WITH_FLAT))
        return pick_pointer(generator);
    Text cast = DEFINE(generator, flat, "addrspacecast %s %s to ptr", spell(generator, pointer.type), pointer.name);
    Text other = address_space(pointer.type) == SPACE_GLOBAL
                     ? DEFINE(generator, flat, "addrspacecast ptr addrspace(3) %s to ptr", make_lds_pad(generator, 3))
                     : DEFINE(generator, flat, "addrspacecast ptr addrspace(1) %%slab to ptr");
    return (Entry){
        DEFINE(generator, flat, "select i1 %s, ptr %s, ptr %s", pick_variable(generator, TYPE_I1), cast, other), flat,
        true};
}

static Type neighbour_type(Generator *generator)
{
    return has(generator, WITH_NARROW) ? ONE_OF(generator, TYPE_I8, TYPE_I16, TYPE_I32)
                                       : ONE_OF(generator, TYPE_I32, TYPE_I32, TYPE_I64);
}

/* Accesses that could be merged or moved past each other, with others between them that may get in the way. */
void make_neighbours(Generator *generator)
{
    Entry pointers[2] = {pick_pointer(generator)};
    pointers[1] = disguise(generator, pointers[0]);
    Type usual_type = neighbour_type(generator);
    unsigned first = below(generator, 4), store_percent = ONE_OF(generator, 20, 50, 80),
             odd_percent = ONE_OF(generator, 0, 0, 50);
    for (unsigned count = 3 + below(generator, 6); count; count--) {
        Type type = chance(generator, odd_percent) ? neighbour_type(generator) : usual_type;
        Text spelled = spell(generator, type);
        Entry base = pointers[chance(generator, 30)];
        unsigned index = first + below(generator, 4), offset = index * type_bits(type) / 8 | 16;
        Text space = spell(generator, base.type),
             address = DEFINE_ADDRESS(generator, base.type, "getelementptr inbounds %s, %s %s, i32 %u", spelled, space,
                                      base.name, index);
        if (chance(generator, store_percent))
            add_line(generator, "  store %s %s, %s %s, align %u", spelled, pick(generator, type), space, address,
                     offset & -offset);
        else
            offer(generator, type,
                  DEFINE(generator, type, "load %s, %s %s, align %u", spelled, space, address, offset & -offset));
    }
}

void make_pointer(Generator *generator)
{
    Entry first = pick_pointer(generator);
    Type flat = pointer_type(SPACE_FLAT);
    Text spelled = spell(generator, first.type);
    if (first.type != flat && address_space(first.type) != SPACE_FAT_BUFFER && has(generator, WITH_FLAT) &&
        chance(generator, 60)) {
        offer(generator, flat, DEFINE(generator, flat, "addrspacecast %s %s to ptr", spelled, first.name));
        return;
    }
    Text second = pick_variable(generator, first.type), condition = pick_variable(generator, TYPE_I1);
    offer(generator, first.type,
          DEFINE(generator, first.type, "select i1 %s, %s %s, %s %s", condition, spelled, first.name, spelled, second));
}

/* Each statement has a cell of its own for each wave, at an address that is the same in all lanes. */
static Text shared_cell(Generator *generator)
{
    generator->shared_offset = (generator->shared_offset + 8) % (SLAB_BYTES / 2);
    return define_as(generator, 'k', "ptr addrspace(1)", "getelementptr inbounds i8, ptr addrspace(1) %%cells, i64 %u",
                     generator->shared_offset);
}

void make_shared_access(Generator *generator)
{
    Type type = chance(generator, 70) ? TYPE_I32 : TYPE_I64;
    unsigned choice = below(generator, 4);
    if (choice == 3 && !generator->depth && generator->shared_offset) { /* whatever wrote to it has finished */
        Text cell = define_as(generator, 'k', "ptr addrspace(1)",
                              "getelementptr inbounds i64, ptr addrspace(1) %%cells, i64 %u",
                              1 + below(generator, generator->shared_offset / 8));
        /* Without this, a lane might take what it stored itself, although another lane stored later. */
        add_line(generator, "  fence syncscope(\"wavefront\") acq_rel");
        offer(generator, type, DEFINE(generator, type, "load %s, ptr addrspace(1) %s", spell(generator, type), cell));
        return;
    }
    if (choice == 0 && !generator->depth && !generator->has_returned) {
        Text value = pick_variable(generator, TYPE_I32);
        offer(generator, TYPE_I32,
              DEFINE(generator, TYPE_I32, "call i32 @exchange(i32 %%item, i32 %s, i32 %u)", value,
                     below(generator, MOST_ITEMS)));
        return;
    }
    Text value = pick(generator, type), cell = shared_cell(generator), spelled = spell(generator, type);
    if (choice == 1 && has(generator, WITH_ATOMICS)) {
        Text operation = ONE_OF(generator, "add", "add", "sub", "and", "or", "xor", "max", "min", "umax", "umin");
        /* The interpreter has lanes take their turns together and in order. Only a convergent operation keeps the
         * optimiser from giving some of them their own copy of the atomic. */
        add_line(generator, "  call void @llvm.amdgcn.wave.barrier()");
        Text old = DEFINE(generator, type, "atomicrmw %s ptr addrspace(1) %s, %s %s syncscope(\"agent\") monotonic",
                          operation, cell, spelled, value);
        if (chance(generator, 60))
            offer(generator, type, old);
        return;
    }
    if (generator->loop && generator->loop->outer) /* as above: other lanes may have stayed longer in the inner loop */
        add_line(generator, "  fence syncscope(\"wavefront\") acq_rel");
    /* The first load could be a scalar one, and the second cannot. */
    offer(generator, type, DEFINE(generator, type, "load %s, ptr addrspace(1) %s", spelled, cell));
    Text uniform =
        define_as(generator, 'k', spelled, "call %s @llvm.amdgcn.readfirstlane(%s %s)", spelled, spelled, value);
    add_line(generator, "  store %s %s, ptr addrspace(1) %s", spelled, uniform, cell);
    offer(generator, TYPE_I32, DEFINE(generator, TYPE_I32, "load i32, ptr addrspace(1) %s", cell));
}

/* On one line, so that the shrinker cannot take the barrier out of it. */
static Text fenced_barrier(Generator *generator)
{
    Text scope = ONE_OF(generator, "syncscope(\"workgroup\") ", "syncscope(\"workgroup\") ",
                        "syncscope(\"workgroup-one-as\") ", "syncscope(\"agent\") ", "");
    return chance(generator, 70)
               ? format(generator, "fence %srelease call void @llvm.amdgcn.s.barrier() fence %sacquire", scope, scope)
               : format(generator, "fence %sseq_cst call void @llvm.amdgcn.s.barrier() fence %sacq_rel", scope, scope);
}

/* Reads, twice, a word that another work-item changes in between. Where the address is uniform, a scalar load would
 * give a stale value. */
void make_handover(Generator *generator)
{
    if (generator->depth || generator->has_returned)
        return;
    unsigned items = generator->setting->items, word = below(generator, PAD_BYTES / 4), first = generator->next_name++;
    Text writer = format(generator, "%u", below(generator, items));
    if (chance(generator, 50))
        writer = define_as(generator, 'k', "i32", "urem i32 %s, %u", pick_variable(generator, TYPE_I32), items);
    Text from =
        define_as(generator, 'k', "ptr addrspace(1)",
                  "getelementptr [%d x i32], ptr addrspace(1) %%out, i32 %s, i32 %u", SLAB_BYTES / 4, writer, word);
    Text to = define_as(generator, 'k', "ptr addrspace(1)", "getelementptr i32, ptr addrspace(1) %%slab, i32 %u", word);
    Text value = pick_variable(generator, TYPE_I32), barrier = fenced_barrier(generator);
    add_line(generator,
             "  %s %%before%u = load i32, ptr addrspace(1) %s %s store i32 %s, ptr addrspace(1) %s %s "
             "%%after%u = load i32, ptr addrspace(1) %s %s",
             barrier, first, from, barrier, value, to, barrier, first, from, barrier);
    offer(generator, TYPE_I32, DEFINE(generator, TYPE_I32, "sub i32 %%after%u, %%before%u", first, first));
}
