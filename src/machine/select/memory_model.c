/* The memory model: the cache bits, waits, write-backs and invalidations that orderings and scopes ask for.
 * It follows the tables under "Memory Model" in LLVM's AMDGPUUsage. */
#include "machine/select/memory.h"

enum { CACHE_SC0 = CACHE_GLC, CACHE_NT = CACHE_SLC, HINT_NONTEMPORAL = 1 };
typedef enum { LEVEL_UNIT, LEVEL_ENGINE, LEVEL_DEVICE, LEVEL_SYSTEM } Level; /* as gfx12's scope field */
typedef enum { IN_GLOBAL = 1, IN_LDS = 2, IN_SCRATCH = 4 } Memories;

/* What an operation orders. */
typedef struct {
    Scope scope;
    unsigned memories, own_memories;
    bool crosses_memories;
} ScopeReach;

static unsigned memories_of(AddressSpace space)
{
    if (space == SPACE_FLAT)
        return IN_GLOBAL | IN_LDS;
    return space == SPACE_LDS || space == SPACE_REGION ? IN_LDS : space == SPACE_PRIVATE ? IN_SCRATCH : IN_GLOBAL;
}

static ScopeReach reach_of(const Selector *selector, MemoryAccess access, bool is_fence)
{
    const Target *target = selector->target;
    ScopeReach reach = {
        .scope = access.scope, .own_memories = memories_of(access.space), .crosses_memories = !access.one_space};
    reach.memories = is_fence || access.one_space ? reach.own_memories : IN_GLOBAL | IN_LDS;
    if (reach.scope == SCOPE_CLUSTER && !target_has(target, FEATURE_CLUSTERS))
        reach.scope = SCOPE_AGENT;
    if (access.space == SPACE_PRIVATE)
        reach.scope = SCOPE_THREAD;
    if (access.space == SPACE_LDS && !is_fence)
        reach.scope = MINIMUM(reach.scope, SCOPE_WORK_GROUP);
    /* A work-group of one wave sees its own accesses in order. */
    if (reach.scope == SCOPE_WORK_GROUP && is_one_wave(selector))
        reach.scope = SCOPE_WAVE;
    return reach;
}

bool is_one_wave(const Selector *selector)
{
    unsigned largest = selector->function->attributes->largest_work_group;
    return selector->frame->is_kernel && largest && largest <= selector->target->wave_size;
}

/* How far down the caches a scope's agents share their view of global memory. */
static Level level_of(const Target *target, Scope scope)
{
    bool is_split = target_has(target, FEATURE_WORK_GROUP_PROCESSORS) && !target_has(target, FEATURE_CU_MODE);
    is_split |= target_has(target, FEATURE_SPLIT_GROUPS);
    switch (scope) {
    case SCOPE_SYSTEM: return LEVEL_SYSTEM;
    case SCOPE_AGENT: return LEVEL_DEVICE;
    case SCOPE_CLUSTER: return LEVEL_ENGINE;
    case SCOPE_WORK_GROUP: return is_split ? LEVEL_ENGINE : LEVEL_UNIT;
    default: return LEVEL_UNIT;
    }
}

static unsigned scope_bits(const Target *target, Scope scope)
{
    if (target_has(target, FEATURE_SCOPE_FIELD))
        return level_of(target, scope) << CACHE_SCOPE_SHIFT;
    return (scope >= SCOPE_AGENT ? CACHE_SC1 : 0) |
           (scope == SCOPE_SYSTEM || scope == SCOPE_WORK_GROUP ? CACHE_SC0 : 0);
}

static unsigned atomic_cache_bits(const Target *target, Scope scope, AccessKind kind)
{
    if (target_has(target, FEATURE_SCOPE_FIELD) || (target_has(target, FEATURE_SCOPE_BITS) && kind <= ACCESS_STORE))
        return scope_bits(target, scope);
    if (target_has(target, FEATURE_SCOPE_BITS))
        return scope == SCOPE_SYSTEM ? CACHE_SC1 : 0;
    Level level = level_of(target, scope);
    if (kind != ACCESS_LOAD || level == LEVEL_UNIT)
        return 0;
    return CACHE_GLC | (level >= LEVEL_DEVICE && target_has(target, FEATURE_DLC_BYPASSES_L1) ? CACHE_DLC : 0);
}

static unsigned plain_cache_bits(const Target *target, MemoryAccess access, bool loads)
{
    unsigned no_allocation = target_has(target, FEATURE_DLC_AVOIDS_ALLOCATION) ? CACHE_DLC : 0;
    if (target_has(target, FEATURE_SCOPE_FIELD))
        return (access.is_volatile ? scope_bits(target, SCOPE_SYSTEM) : 0) |
               (access.is_nontemporal ? HINT_NONTEMPORAL : 0);
    if (target_has(target, FEATURE_SCOPE_BITS))
        return access.is_volatile ? scope_bits(target, SCOPE_SYSTEM) : CACHE_NT;
    if (access.is_volatile)
        return no_allocation | (loads ? CACHE_GLC | (target_has(target, FEATURE_DLC_BIT) ? CACHE_DLC : 0) : 0);
    return no_allocation | CACHE_SLC | (loads && target_has(target, FEATURE_SLC_STREAMS_LOADS) ? 0 : CACHE_GLC);
}

unsigned cache_policy(const Target *target, uint32_t requested)
{
    if (target_has(target, FEATURE_SCOPE_FIELD))
        return requested & (7 | LEVEL_SYSTEM << CACHE_SCOPE_SHIFT);
    return requested & (CACHE_GLC | CACHE_SLC | (target_has(target, FEATURE_DLC_BIT) ? CACHE_DLC : 0) |
                        (target_has(target, FEATURE_SYSTEM_COHERENCE_BIT) ? CACHE_SC1 : 0));
}

static void emit_cache_operation(Selector *selector, Opcode opcode, unsigned bits)
{
    emit(selector, &(Instruction){.opcode = opcode, .marks = MARK_ORDERED, .control.memory.cache = bits});
}

static void emit_wait(Selector *selector, ScopeReach reach, unsigned memories, unsigned vector_kinds, bool releases)
{
    const Target *target = selector->target;
    bool waits_in_unit =
        reach.scope == SCOPE_WORK_GROUP &&
        target_has(target, releases ? FEATURE_UNORDERED_UNIT_RELEASES : FEATURE_UNORDERED_UNIT_ACQUIRES);
    unsigned kinds = 0;
    if (memories & (IN_GLOBAL | IN_SCRATCH) && (level_of(target, reach.scope) != LEVEL_UNIT || waits_in_unit))
        kinds |= vector_kinds;
    /* LDS keeps its own accesses in order, but a load to LDS is not one of them. */
    if (memories & IN_LDS && reach.scope >= SCOPE_WORK_GROUP)
        kinds |= reach.crosses_memories ? WAIT_LDS : releases ? WAIT_LDS_FILLS : 0;
    emit_immediate(selector, P_FENCE, (int32_t)kinds);
}

static void release(Selector *selector, ScopeReach reach)
{
    const Target *target = selector->target;
    Features writers = reach.scope == SCOPE_SYSTEM  ? FEATURE_SYSTEM_WRITE_BACK
                       : reach.scope == SCOPE_AGENT ? FEATURE_AGENT_WRITE_BACK
                                                    : 0;
    if (reach.memories & IN_GLOBAL && target_has(target, writers))
        emit_cache_operation(selector, has_opcode(target, GLOBAL_WB) ? GLOBAL_WB : BUFFER_WBL2,
                             target_has(target, FEATURE_UNSCOPED_L2_OPERATIONS) ? 0 : scope_bits(target, reach.scope));
    emit_wait(selector, reach, reach.memories, WAIT_VECTOR_LOADS | WAIT_VECTOR_STORES, true);
}

static void invalidate(Selector *selector, ScopeReach reach)
{
    const Target *target = selector->target;
    Level level = level_of(target, reach.scope);
    if (!(reach.memories & IN_GLOBAL) || level == LEVEL_UNIT)
        return;
    if (target_has(target, FEATURE_SCOPE_FIELD | FEATURE_SCOPE_BITS)) {
        emit_cache_operation(selector, has_opcode(target, GLOBAL_INV) ? GLOBAL_INV : BUFFER_INV,
                             scope_bits(target, reach.scope));
    } else if (has_opcode(target, BUFFER_GL0_INV)) {
        if (level >= LEVEL_DEVICE)
            emit_cache_operation(selector, BUFFER_GL1_INV, 0);
        emit_cache_operation(selector, BUFFER_GL0_INV, 0);
    } else {
        if (level == LEVEL_SYSTEM && target_has(target, FEATURE_UNSCOPED_L2_OPERATIONS))
            emit_cache_operation(selector, BUFFER_INVL2, 0);
        emit_cache_operation(selector, has_opcode(target, BUFFER_WBINVL1_VOL) ? BUFFER_WBINVL1_VOL : BUFFER_WBINVL1, 0);
    }
}

static bool acquires(Ordering ordering)
{
    return ordering == ORDER_ACQUIRE || ordering >= ORDER_ACQUIRE_RELEASE;
}

void begin_access(Selector *selector, Instruction *instruction, MemoryAccess access, AccessKind kind)
{
    const Target *target = selector->target;
    ScopeReach reach = reach_of(selector, access, false);
    bool is_atomic = access.ordering > ORDER_UNORDERED;
    if (describe(instruction->opcode)->format != FORMAT_LDS)
        instruction->control.memory.cache = is_atomic ? atomic_cache_bits(target, reach.scope, kind)
                                                      : plain_cache_bits(target, access, kind == ACCESS_LOAD);
    if (kind == ACCESS_LOAD && access.ordering == ORDER_SEQUENTIAL)
        emit_wait(selector, reach, reach.memories, WAIT_VECTOR_LOADS | WAIT_VECTOR_STORES, true);
    else if (kind != ACCESS_LOAD && access.ordering >= ORDER_RELEASE)
        release(selector, reach);
}

void end_access(Selector *selector, MemoryAccess access, AccessKind kind)
{
    unsigned own_kind = kind == ACCESS_LOAD || kind == ACCESS_RETURNING_ATOMIC ? WAIT_VECTOR_LOADS : WAIT_VECTOR_STORES;
    ScopeReach reach = reach_of(selector, access, false);
    if (kind != ACCESS_STORE && acquires(access.ordering)) {
        emit_wait(selector, reach, reach.own_memories, own_kind, access.ordering != ORDER_ACQUIRE);
        invalidate(selector, reach);
    } else if (access.is_volatile && access.ordering <= ORDER_UNORDERED && reach.own_memories != IN_LDS) {
        emit_immediate(selector, P_FENCE, (int32_t)own_kind);
    }
}

void select_fence(Selector *selector, MemoryAccess access)
{
    ScopeReach reach = reach_of(selector, access, true);
    if (access.ordering >= ORDER_RELEASE)
        release(selector, reach);
    else
        emit_wait(selector, reach, reach.memories, WAIT_VECTOR_LOADS | WAIT_VECTOR_STORES, false);
    if (acquires(access.ordering))
        invalidate(selector, reach);
}
