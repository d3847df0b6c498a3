/* What the module's plan holds for each symbol, for the passes of this folder. */
#pragma once

#include "module/plan.h"

/* A function as its callers copy it. The figures include the calls whose inlining it has put off. */
typedef struct {
    const Function *body;
    uint32_t cost, node_count;
    bool uses_float_mode, has_dynamic_alloca;
    bool only_gives_result; /* it writes nothing, and is sure to return */
} KeptCallee;

typedef struct SymbolPlan {
    bool is_reached, is_address_taken;

    /* Of a function. Symbol 0 stands for an indirect call, and calls each function whose address is taken. */
    Function *body; /* if it is waiting for the next stage */
    KeptCallee kept;
    IndexVector callees; /* one for each call */
    IndexVector named;   /* the symbols whose addresses it uses otherwise */
    uint32_t inputs;
    uint32_t call_count;
    bool is_called_once;    /* and can be dropped once that call is inlined */
    bool is_recursive;      /* one function of each cycle is marked so */
    bool reaches_recursion; /* or code that is not known */
    /* Of a kernel that reaches variables with fixed addresses: where its other ones may start. */
    uint32_t lds_start, dynamic_lds_start;

    /* Of an LDS variable that a callee uses. It has an address if a kernel reaches it. */
    bool is_used_by_callee, has_address;
    uint32_t address;
} SymbolPlan;

static inline SymbolPlan *plan_of(const Module *module, SymbolId symbol)
{
    return &module->plan->symbols[symbol];
}

static inline bool is_lds_variable(const Symbol *symbol)
{
    return symbol->kind == SYMBOL_VARIABLE && !symbol->variable.is_named_barrier &&
           (symbol->variable.space == SPACE_LDS || symbol->variable.space == SPACE_REGION);
}

/* The reader has made every alias name something else. */
static inline SymbolId through_aliases(const Module *module, SymbolId symbol)
{
    return symbol_at(module, symbol)->kind == SYMBOL_ALIAS ? symbol_at(module, symbol)->alias.symbol : symbol;
}

/* Fills in the callees, the named symbols and the inputs of the function's plan. */
void record_uses(Function *function, Arena *arena);

/* A tidy copy, in order. */
Function *keep_body(Function *function, Arena *arena);

/* Gives each LDS variable that a callee uses one address for all kernels. */
void place_shared_lds(const Module *module, Arena *scratch);
