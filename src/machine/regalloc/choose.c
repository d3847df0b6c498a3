/* Which window an operand gets: the one that costs least, counting the moves that it needs now and those that it will
 * probably cause later. Most results are single registers in no chain, and simply take the first that is free. */
#include "isa/legality.h"
#include "machine/regalloc/allocator.h"

enum {
    COST_UNWELCOME = 1,   /* the register is unwelcome or cooling */
    COST_CLAIMED = 2,     /* another chain has claimed it */
    COST_TAKEN_LATER = 3, /* it will still be occupied when this chain needs it */
    COST_CLOBBERED = 4,   /* the value would have to leave it at the next call */
    COST_RECENT = 4,      /* its owner is so new that moving it may mean waiting for a load */
    COST_MOVE = 8,        /* one unit must move */
    COST_TUPLE_MOVE = 20, /* its owner is part of a tuple, which will have to be put together again */
    COST_IMPOSSIBLE = 1 << 20,
    RECENT = 256, /* positions */
};

/* A search for a window. The operand may be only a part of the tuple in which its chain ends. Then the window is for
 * that whole tuple, and the operand takes `size` of its registers, from `index` on. */
typedef struct {
    uint32_t tuple; /* its first unit; or 0, if the window is for the operand alone */
    unsigned tuple_size, index, size;
    Operand operand;
    Position end; /* of the operand's life */
    const RegisterMask *barred;
    const RegisterMask *avoided; /* each of these adds the cost below */
    unsigned avoided_cost;
} WindowRequest;

void set_limit(Allocator *allocator, unsigned limit)
{
    allocator->limit = limit;
    allocator->usable = registers_below(limit);
    for (unsigned i = 0; i < allocator->file_words; i++)
        allocator->usable.words[i] &= ~allocator->reserved.words[i];
}

void note_used(Allocator *allocator, unsigned first, unsigned count)
{
    if (allocator->kind != OPERAND_SGPR || first < REGISTER_VCC)
        allocator->used = MAXIMUM(allocator->used, first + count);
    else if (first <= REGISTER_VCC + 1)
        allocator->mir->resources.uses_vcc = true;
}

static uint64_t free_word(const Allocator *allocator, unsigned word, const RegisterMask *barred)
{
    return allocator->usable.words[word] & ~allocator->occupied.words[word] & ~barred->words[word];
}

unsigned count_free(const Allocator *allocator, const RegisterMask *barred)
{
    unsigned count = 0;
    for (unsigned i = 0; i < allocator->file_words; i++)
        count += count_ones(free_word(allocator, i, barred));
    return count;
}

/* Whether a chain other than this root's will want the register before `end`. */
static inline bool is_claimed_before(const Allocator *allocator, unsigned reg, uint32_t root, Position end)
{
    uint32_t claimant = allocator->claims[reg];
    Position wanted = allocator->units[claimant].pending;
    return claimant != root && wanted && wanted < end;
}

/* What it takes to get the unit into the register now. */
static unsigned present_cost(const Allocator *allocator, const WindowRequest *request, unsigned reg, uint32_t unit)
{
    uint32_t owner = allocator->owners[reg];
    if (!bit_test(allocator->usable.words, reg) || bit_test(request->barred->words, reg))
        return COST_IMPOSSIBLE;
    if (owner == unit)
        return 0;
    unsigned cost = allocator->units[unit].reg == NO_REGISTER ? 0 : COST_MOVE;
    if (owner) {
        const Unit *place = &allocator->mir->units.items[container_of(allocator->mir, owner)];
        cost += place->tuple_size > 1 ? COST_TUPLE_MOVE + COST_MOVE * place->tuple_size : COST_MOVE;
        cost += allocator->position - allocator->units[owner].defined_at < RECENT ? COST_RECENT : 0;
    }
    return cost;
}

/* Stops counting at `bound`, the best cost so far. */
static unsigned window_cost(const Allocator *allocator, const WindowRequest *request, unsigned base, unsigned bound)
{
    unsigned cost = 0;
    for (unsigned i = 0; i < request->tuple_size && cost < bound; i++) {
        unsigned reg = base + i;
        uint32_t root = request->tuple ? request->tuple + i : 0, owner = allocator->owners[reg];
        const UnitState *chain = &allocator->units[root];
        if (i - request->index < request->size) {
            uint32_t unit = unit_of(allocator->mir, request->operand, i - request->index);
            cost += present_cost(allocator, request, reg, unit);
            root = root ? root : allocator->units[unit].root;
        } else if (!bit_test(allocator->usable.words, reg)) {
            return COST_IMPOSSIBLE;
        } else if (owner && allocator->units[owner].end > chain->pending && allocator->units[owner].root != root) {
            cost += chain->pending ? COST_TAKEN_LATER : 0;
        }
        if (is_claimed_before(allocator, reg, root, request->tuple ? chain->chain_end : request->end))
            cost += COST_CLAIMED;
        if (bit_test(request->avoided->words, reg))
            cost += request->avoided_cost;
        cost += bit_test(allocator->cooling.words, reg) * COST_UNWELCOME;
    }
    return cost;
}

static WindowRequest make_request(const Allocator *allocator, Operand operand, uint32_t root,
                                  const RegisterMask *barred)
{
    const Unit *place = &allocator->mir->units.items[root];
    WindowRequest request = {
        .tuple = root - place->index,
        .tuple_size = root ? place->tuple_size : operand.size,
        .index = place->index,
        .size = operand.size,
        .operand = operand,
        .end = allocator->units[unit_of(allocator->mir, operand, 0)].end,
        .barred = barred,
        .avoided = &allocator->unwelcome,
        .avoided_cost = COST_UNWELCOME,
    };
    if (allocator->calls.count && VECTOR_LAST(&allocator->calls).position < request.end) {
        request.avoided = &VECTOR_LAST(&allocator->calls).clobbered;
        request.avoided_cost = COST_CLOBBERED;
    }
    return request;
}

typedef struct {
    unsigned base, cost;
} WindowChoice;

static inline void consider(const Allocator *allocator, const WindowRequest *request, unsigned base, WindowChoice *best)
{
    unsigned cost = window_cost(allocator, request, base, best->cost);
    if (cost < best->cost)
        *best = (WindowChoice){base, cost};
}

static unsigned alignment_of(const Allocator *allocator, const WindowRequest *request)
{
    return request->tuple_size == 1 ? 1
                                    : register_alignment(allocator->mir->target, allocator->kind, request->tuple_size);
}

/* Where registers are scarce, wide tuples fill the file from its top, out of the way of the single values below. */
static WindowChoice search_from_top(const Allocator *allocator, const WindowRequest *request, unsigned misalignment)
{
    WindowChoice best = {NO_REGISTER, COST_IMPOSSIBLE};
    for (unsigned word = allocator->file_words; word-- && best.cost;)
        for (uint64_t bits = free_word(allocator, word, request->barred); bits && best.cost;) {
            unsigned highest = bit_length(bits) - 1, base = 64 * word + highest - request->index;
            bits &= low_mask(highest);
            if (base < allocator->file_size && !(base & misalignment) && base + request->tuple_size <= allocator->limit)
                consider(allocator, request, base, &best);
        }
    return best;
}

/* Tries only the windows in which the operand's first register is free. */
static WindowChoice search_free_windows(const Allocator *allocator, const WindowRequest *request)
{
    WindowChoice best = {NO_REGISTER, COST_IMPOSSIBLE};
    unsigned misalignment = alignment_of(allocator, request) - 1;
    if (allocator->is_crowded && request->tuple_size >= WIDE_TUPLE)
        return search_from_top(allocator, request, misalignment);
    for (unsigned word = 0; word < allocator->file_words && best.cost; word++)
        for (uint64_t bits = free_word(allocator, word, request->barred); bits && best.cost; bits &= bits - 1) {
            unsigned base = 64 * word + trailing_zeros(bits) - request->index;
            if (base < allocator->file_size && !(base & misalignment) && base + request->tuple_size <= allocator->limit)
                consider(allocator, request, base, &best);
        }
    return best;
}

static WindowChoice search_all_windows(const Allocator *allocator, const WindowRequest *request)
{
    WindowChoice best = {NO_REGISTER, COST_IMPOSSIBLE};
    unsigned alignment = alignment_of(allocator, request);
    for (unsigned base = 0; base + request->tuple_size <= allocator->limit && best.cost; base += alignment)
        consider(allocator, request, base, &best);
    return best;
}

/* Tries occupied windows too, and raises the limit if there is none at all. */
static unsigned insist(Allocator *allocator, const WindowRequest *request)
{
    for (;;) {
        WindowChoice choice = search_all_windows(allocator, request);
        if (choice.base != NO_REGISTER || allocator->limit >= allocator->hard_limit)
            return choice.base;
        raise_limit(allocator);
    }
}

/* The register in which a later instruction must have the unit or its successor, or NO_REGISTER. */
static unsigned pinned_register(const Allocator *allocator, uint32_t unit)
{
    uint32_t root = allocator->units[unit].root;
    return allocator->units[tuple_start(allocator->mir, root)].is_pinned_root ? planned_register(allocator, root)
                                                                              : NO_REGISTER;
}

static bool can_go_to_its_pin(const Allocator *allocator, uint32_t unit, const RegisterMask *barred)
{
    unsigned reg = pinned_register(allocator, unit);
    return reg < allocator->file_size && free_word(allocator, reg / 64, barred) >> reg % 64 & 1;
}

unsigned find_free_register(const Allocator *allocator, uint32_t unit, const RegisterMask *barred)
{
    if (can_go_to_its_pin(allocator, unit, barred))
        return pinned_register(allocator, unit);
    WindowRequest request = make_request(allocator, unit_operand(allocator, unit, 0), 0, barred);
    WindowChoice best = {NO_REGISTER, COST_IMPOSSIBLE};
    unsigned least = allocator->units[unit].reg == NO_REGISTER ? 0 : COST_MOVE;
    for (unsigned word = 0; word < allocator->file_words; word++)
        for (uint64_t bits = free_word(allocator, word, barred); bits && best.cost > least; bits &= bits - 1)
            consider(allocator, &request, 64 * word + trailing_zeros(bits), &best);
    return best.base;
}

static bool is_free(const Allocator *allocator, unsigned first, unsigned size, const RegisterMask *barred)
{
    if (first + size > allocator->file_size ||
        (size > 1 && first % register_alignment(allocator->mir->target, allocator->kind, size)))
        return false;
    for (unsigned reg = first; reg < first + size; reg++)
        if (!(free_word(allocator, reg / 64, barred) >> reg % 64 & 1))
            return false;
    return true;
}

unsigned planned_register(const Allocator *allocator, uint32_t root)
{
    unsigned planned = allocator->units[tuple_start(allocator->mir, root)].planned;
    return planned ? planned - 1 + allocator->mir->units.items[root].index : NO_REGISTER;
}

static unsigned count_absent(const Allocator *allocator, Operand operand)
{
    unsigned absent = 0;
    for (unsigned i = 0; i < operand.size; i++)
        absent += allocator->units[unit_of(allocator->mir, operand, i)].reg == NO_REGISTER;
    return absent;
}

static unsigned choose_anywhere(Allocator *allocator, Operand operand, const RegisterMask *barred)
{
    for (unsigned absent = count_absent(allocator, operand); count_free(allocator, barred) < absent;)
        if (!make_room(allocator, barred))
            break;
    WindowRequest request = make_request(allocator, operand, 0, barred);
    WindowChoice choice = search_free_windows(allocator, &request);
    return choice.cost < COST_MOVE ? choice.base : insist(allocator, &request);
}

unsigned choose_for_use(Allocator *allocator, Operand operand, const RegisterMask *barred)
{
    const UnitState *first = &allocator->units[unit_of(allocator->mir, operand, 0)];
    /* Reloading a value into its old registers keeps the maps of neighbouring blocks alike, which saves moves. */
    if (count_absent(allocator, operand) == operand.size && is_free(allocator, first->last_reg, operand.size, barred))
        return first->last_reg;
    return choose_anywhere(allocator, operand, barred);
}

/* Of two chains that want a register, the one that needs it sooner has the claim. */
static void plan(Allocator *allocator, uint32_t tuple, unsigned base)
{
    allocator->units[tuple].planned = (uint16_t)(base + 1);
    for (unsigned i = 0; i < allocator->mir->units.items[tuple].tuple_size; i++) {
        Position rival = allocator->units[allocator->claims[base + i]].pending;
        if (!rival || allocator->units[tuple + i].pending < rival)
            allocator->claims[base + i] = tuple + i;
    }
}

/* The free registers that are part of four in a row, from a multiple of four. */
static inline uint64_t in_free_windows(uint64_t free)
{
    uint64_t pairs = free & free >> 1;
    return (pairs & pairs >> 2 & UINT64_C(0x1111111111111111)) * 15;
}

/* The common case: one register, for a chain that ends in no tuple, with no call ahead. Where registers are scarce, it
 * first tries the gaps that no wide tuple could use. */
static unsigned choose_quickly(const Allocator *allocator, Position end, const RegisterMask *barred,
                               bool takes_only_gaps)
{
    for (unsigned word = 0; word < allocator->file_words; word++) {
        uint64_t bits = free_word(allocator, word, barred);
        bits &= ~(allocator->unwelcome.words[word] | allocator->cooling.words[word] |
                  (takes_only_gaps ? in_free_windows(bits) : 0));
        for (; bits; bits &= bits - 1)
            if (!is_claimed_before(allocator, 64 * word + trailing_zeros(bits), 0, end))
                return 64 * word + trailing_zeros(bits);
    }
    return takes_only_gaps ? choose_quickly(allocator, end, barred, false) : NO_REGISTER;
}

/* For the first member of a chain: plans a window for the root's tuple, and returns the operand's part of it. */
static unsigned plan_chain(Allocator *allocator, Operand operand, uint32_t root, unsigned hint,
                           const RegisterMask *barred)
{
    WindowRequest request = make_request(allocator, operand, root, barred);
    if (request.index + request.size > request.tuple_size)
        return NO_REGISTER;
    WindowChoice choice = {NO_REGISTER, COST_MOVE};
    unsigned hinted = hint - request.index;
    if (hinted < allocator->file_size && hinted + request.tuple_size <= allocator->limit &&
        hinted % alignment_of(allocator, &request) == 0)
        consider(allocator, &request, hinted, &choice);
    if (choice.cost > COST_CLAIMED)
        choice = search_free_windows(allocator, &request);
    if (choice.base == NO_REGISTER || !is_free(allocator, choice.base + request.index, operand.size, barred))
        return NO_REGISTER;
    plan(allocator, request.tuple, choice.base);
    return choice.base + request.index;
}

static bool is_vcc_free(const Allocator *allocator, const RegisterMask *barred)
{
    return !((allocator->occupied.words[REGISTER_VCC / 64] | barred->words[REGISTER_VCC / 64]) >> REGISTER_VCC % 64 &
             3);
}

unsigned choose_for_definition(Allocator *allocator, Operand operand, unsigned hint, const RegisterMask *barred)
{
    const UnitState *state = &allocator->units[operand.value];
    if (state->gets_vcc && is_vcc_free(allocator, barred))
        return REGISTER_VCC;
    unsigned reg = planned_register(allocator, state->root);
    if (reg != NO_REGISTER) {
        if (is_free(allocator, reg, operand.size, barred))
            return reg;
        /* Take the pinned register even so, if its owner is pinned elsewhere and can move there now. */
        if (operand.size == 1 && reg == pinned_register(allocator, operand.value) && allocator->owners[reg] &&
            !bit_test(barred->words, reg) && can_go_to_its_pin(allocator, allocator->owners[reg], &allocator->locked))
            return reg;
    } else {
        bool is_simple =
            allocator->mir->units.items[state->root].tuple_size == 1 && !allocator->calls.count && operand.size == 1;
        if (is_simple && hint != NO_REGISTER && is_free(allocator, hint, 1, barred) &&
            !is_claimed_before(allocator, hint, 0, allocator->units[state->root].chain_end))
            return hint;
        reg = is_simple ? choose_quickly(allocator, allocator->units[state->root].chain_end, barred,
                                         allocator->is_crowded && allocator->mir->widest_vector_tuple >= WIDE_TUPLE)
                        : NO_REGISTER;
        reg = reg != NO_REGISTER ? reg : plan_chain(allocator, operand, state->root, hint, barred);
        if (reg != NO_REGISTER)
            return reg;
    }
    return is_free(allocator, hint, operand.size, barred) ? hint : choose_anywhere(allocator, operand, barred);
}

void define_units(Allocator *allocator, Operand operand, unsigned reg)
{
    const Unit *units = allocator->mir->units.items;
    for (unsigned i = 0; i < operand.size; i++) {
        const UnitState *state = &allocator->units[operand.value + i];
        allocator->units[state->root].pending = state->next_member;
        occupy(allocator, operand.value + i, reg + i);
    }
    note_used(allocator, reg, operand.size);
    const UnitState *state = &allocator->units[operand.value];
    if (reg + operand.size > allocator->limit)
        return;
    if (state->next_member && !allocator->units[state->root].planned && !units[state->root].index &&
        units[state->root].tuple_size == operand.size)
        plan(allocator, state->root, reg);
    /* A loop's phi is the root of its value for the next round, which should be made in the same registers. */
    if (state->pending > allocator->position)
        plan(allocator, operand.value, reg);
}

static unsigned most_in_hardware(const Allocator *allocator)
{
    const MirFunction *mir = allocator->mir;
    RegisterBudget budget = hardware_budget(mir);
    if (allocator->kind == OPERAND_SGPR)
        return budget.sgprs;
    if (allocator->kind == OPERAND_AGPR)
        return MINIMUM(budget.vector_registers, DIRECT_VGPRS);
    return count_available_vgprs(mir, &budget);
}

void exceed_hard_limit(Allocator *allocator)
{
    if (allocator->hard_limit >= most_in_hardware(allocator))
        fail(allocator->scratch->failure, 0,
             "an instruction's operands do not fit in the %u registers that a wave of this work-group can have",
             allocator->hard_limit);
    set_limit(allocator, ++allocator->hard_limit);
}

/* The hardware grants registers in steps, so the limit rises by a whole one. */
void raise_limit(Allocator *allocator)
{
    set_limit(allocator, MINIMUM(allocator->limit + allocator->limit_step, allocator->hard_limit));
}
