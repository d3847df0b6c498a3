/* Removes a store whose bytes a later store of its block overwrites, with no read of that memory between. */
#include "analysis/dependence.h"
#include "ir/build.h"
#include "opt/opt.h"

enum { MOST_REMEMBERED = 8 };

typedef struct {
    Footprint stores[MOST_REMEMBERED];
    unsigned count; /* beyond the room, each new one takes the place of the oldest */
} LaterStores;

static bool is_overwritten(const LaterStores *later, const Footprint *store)
{
    for (unsigned i = 0; i < MINIMUM(later->count, MOST_REMEMBERED); i++)
        if (footprint_covers(&later->stores[i], store))
            return true;
    return false;
}

static void forget_stores(LaterStores *later, Memories read)
{
    for (unsigned i = 0; i < MINIMUM(later->count, MOST_REMEMBERED); i++)
        if (later->stores[i].writes & read)
            later->stores[i].base = 0;
}

static void remove_in_block(Function *function, BlockId block)
{
    LaterStores later;
    later.count = 0;
    FOR_EACH_VALUE_BACKWARD (value, function, block) {
        const Node *node = node_at(function, value);
        if (is_dead(node)) {
            remove_value(function, value);
            continue;
        }
        if (!(properties_of(node) & (READS_MEMORY | WRITES_MEMORY)) || (!later.count && node->operation != IR_STORE))
            continue;
        Footprint bytes = footprint_of(function, value);
        if (!bytes.is_plain || bytes.reads)
            forget_stores(&later, bytes.is_plain ? bytes.reads : IN_ANY_MEMORY);
        else if (is_overwritten(&later, &bytes))
            remove_value(function, value);
        else
            later.stores[later.count++ % MOST_REMEMBERED] = bytes;
    }
}

void remove_overwritten_stores(Function *function)
{
    if (may_contain(function, IR_STORE))
        FOR_EACH_BLOCK (block, function)
            remove_in_block(function, block);
}
