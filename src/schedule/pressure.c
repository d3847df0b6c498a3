/* Measures how many registers a block needs, and looks for an order that needs fewer.
 *
 * The search goes from the end of the block to its start, and always takes the instruction that adds the fewest live
 * vector registers. That brings each definition close to its uses, and finishes one chain before it starts the next. */
#include "schedule/scheduler.h"
#include "support/heap.h"

static inline void measure_instruction(Scheduler *scheduler, uint32_t index, Pressure *live, Pressure *needed)
{
    Instruction *instruction = scheduler->instructions[index];
    const Operand *sources = sources_of(instruction), *definitions = definitions_of(instruction);
    *needed = *live;
    for (unsigned i = 0; i < instruction->definition_count; i++) {
        if (!is_virtual(definitions[i]))
            continue;
        scheduler->at_worst.banks[bank_of(definitions[i])] += definitions[i].size;
        FOR_EACH_UNIT (unit, scheduler->mir, definitions[i]) {
            UnitFacts *facts = facts_of(scheduler, unit);
            facts->definer = index + 1;
            live->banks[bank_of(definitions[i])] -= facts->last_use != 0;
            needed->banks[bank_of(definitions[i])] += facts->last_use == 0;
        }
    }
    for (unsigned i = 0; i < instruction->source_count; i++) {
        if (!is_virtual(sources[i]))
            continue;
        uint32_t dying = 0;
        FOR_EACH_UNIT (unit, scheduler->mir, sources[i]) {
            UnitFacts *facts = facts_of(scheduler, unit);
            dying += !facts->uses++;
            facts->last_use = MAXIMUM(facts->last_use, index + 1);
        }
        live->banks[bank_of(sources[i])] += dying;
        if (UNLIKELY(instruction->marks & MARK_EARLY_CLOBBER) && i + 1 != instruction->tied)
            needed->banks[bank_of(sources[i])] += dying;
    }
}

typedef struct {
    Scheduler *scheduler;
    uint32_t count;
} LiveOut;

static inline void note_live_out(void *context, uint32_t unit)
{
    LiveOut *live = context;
    const Scheduler *scheduler = live->scheduler;
    live->count += scheduler->units[unit].epoch != scheduler->epoch;
    scheduler->units[unit] = (UnitFacts){.epoch = scheduler->epoch, .last_use = scheduler->count + 1, .uses = 1};
}

Pressure measure_pressure(Scheduler *scheduler)
{
    const MirFunction *mir = scheduler->mir;
    Pressure live = {0}, most = {0}, needed;
    scheduler->epoch++;
    scheduler->at_worst = most;
    for (OperandKind kind = OPERAND_SGPR; kind <= last_register_kind(mir); kind++) {
        LiveOut live_out = {scheduler, 0};
        visit_live_out(mir, mir->liveness, kind, scheduler->block, note_live_out, &live_out);
        live.banks[kind - OPERAND_SGPR] = live_out.count;
    }
    for (uint32_t index = scheduler->count + 1; index--;) {
        measure_instruction(scheduler, index, &live, &needed);
        for (unsigned bank = 0; bank < BANK_COUNT; bank++) {
            scheduler->profile[bank][index] = (int16_t)MINIMUM(needed.banks[bank], INT16_MAX / 2);
            most.banks[bank] = MAXIMUM(most.banks[bank], needed.banks[bank]);
        }
    }
    for (unsigned bank = 0; bank < BANK_COUNT; bank++) {
        most.banks[bank] = MAXIMUM(most.banks[bank], live.banks[bank]);
        scheduler->at_worst.banks[bank] += live.banks[bank];
    }
    return most;
}

typedef struct {
    uint32_t user, next;
} Use;

typedef struct {
    Scheduler *scheduler;
    int32_t *growth;  /* by task: the change in live vector registers if it were taken now */
    VECTOR(Use) uses; /* a list for each unit that is not live yet, from its facts' `uses` */
    Heap ready;
} Search;

enum { GROWTH_BIAS = 1 << 20, GLUED = -(1 << 19) };

static uint64_t priority(const Search *search, uint32_t task)
{
    return (uint64_t)(search->growth[task] + GROWTH_BIAS) << 32 | (UINT32_MAX - task);
}

static bool is_live_at_end(const Scheduler *scheduler, const UnitFacts *facts)
{
    return facts->last_use > scheduler->count;
}

static void weigh_task(Search *search, uint32_t task)
{
    Scheduler *scheduler = search->scheduler;
    Instruction *instruction = scheduler->instructions[task];
    const Operand *sources = sources_of(instruction), *definitions = definitions_of(instruction);
    int32_t growth = 0;
    for (unsigned i = 0; i < instruction->definition_count; i++) {
        if (!is_virtual(definitions[i]))
            continue;
        /* A lane mask goes right before its first use, where it can be VCC. */
        if (definitions[i].kind == OPERAND_SGPR && scheduler->units[definitions[i].value].last_use)
            growth = GLUED;
        for (unsigned j = 0; is_vector_register(definitions[i]) && j < definitions[i].size; j++)
            growth -= scheduler->units[definitions[i].value + j].last_use != 0;
    }
    for (unsigned i = 0; i < instruction->source_count; i++)
        for (unsigned j = 0; is_vector_register(sources[i]) && sources[i].value && j < sources[i].size; j++) {
            UnitFacts *facts = &scheduler->units[unit_of(scheduler->mir, sources[i], j)];
            if (facts->epoch != scheduler->epoch + 1) {
                facts->epoch = scheduler->epoch + 1;
                facts->uses = 0;
            }
            if (is_live_at_end(scheduler, facts) || (facts->uses && search->uses.items[facts->uses].user == task))
                continue;
            VECTOR_PUSH(scheduler->mir->scratch, &search->uses, (Use){task, facts->uses});
            facts->uses = search->uses.count - 1;
            growth++;
        }
    search->growth[task] = growth;
}

static void make_sources_live(Search *search, Instruction *instruction)
{
    Scheduler *scheduler = search->scheduler;
    const Operand *sources = sources_of(instruction);
    for (unsigned i = 0; i < instruction->source_count; i++)
        for (unsigned j = 0; is_vector_register(sources[i]) && sources[i].value && j < sources[i].size; j++) {
            UnitFacts *facts = &scheduler->units[unit_of(scheduler->mir, sources[i], j)];
            for (; facts->uses; facts->uses = search->uses.items[facts->uses].next) {
                uint32_t user = search->uses.items[facts->uses].user;
                search->growth[user]--;
                if (!scheduler->tasks[user].waiting && !scheduler->tasks[user].is_done)
                    heap_push(scheduler->mir->scratch, &search->ready, priority(search, user));
            }
        }
}

void order_for_pressure(Scheduler *scheduler)
{
    Arena *scratch = scheduler->mir->scratch;
    Task *tasks = scheduler->tasks;
    Search search = {.scheduler = scheduler, .growth = NEW_ARRAY(scratch, int32_t, scheduler->count)};
    VECTOR_RESERVE(scratch, &search.uses, 2 * (size_t)scheduler->count);
    VECTOR_PUSH(scratch, &search.uses, (Use){0});
    for (uint32_t i = 1; i < scheduler->dependences.count; i++)
        tasks[scheduler->dependences.items[i].from].waiting++;
    for (uint32_t task = 0; task < scheduler->count; task++) {
        weigh_task(&search, task);
        if (!tasks[task].waiting)
            heap_push(scratch, &search.ready, priority(&search, task));
    }
    scheduler->epoch++;
    for (uint32_t left = scheduler->count; left;) {
        uint32_t task = UINT32_MAX - (uint32_t)heap_pop(&search.ready);
        if (tasks[task].is_done)
            continue;
        tasks[task].is_done = true;
        scheduler->order[--left] = scheduler->instructions[task];
        make_sources_live(&search, scheduler->instructions[task]);
        for (uint32_t i = tasks[task].first_predecessor; i < tasks[task + 1].first_predecessor; i++) {
            uint32_t earlier = scheduler->dependences.items[i].from;
            if (!--tasks[earlier].waiting)
                heap_push(scratch, &search.ready, priority(&search, earlier));
        }
    }
}
