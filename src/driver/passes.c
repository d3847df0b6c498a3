#include "driver/passes.h"
#include "abi/passes.h"
#include "analysis/aliasing.h"
#include "lower/expansions.h"
#include "lower/lower.h"
#include "machine/exec/flow.h"
#include "machine/finish/finish.h"
#include "machine/mir/check.h"
#include "machine/operands/operands.h"
#include "machine/regalloc/regalloc.h"
#include "machine/schedule/schedule.h"
#include "machine/select/select.h"
#include "module/passes.h"
#include "opt/opt.h"
#include "shape/accumulators.h"
#include "shape/combine.h"
#include "shape/shape.h"

#define OPTIONAL(name, demands, run)                                  \
    {                                                                 \
        name, FORM_SOURCE, ONLY_TO_OPTIMISE | (demands), .on_ir = run \
    }

/* What each of the optimiser's transformations is followed by. */
#define TIDY_UP                                                            \
    OPTIONAL("allocas", UNLESS_TIDY, promote_allocas),                     \
        OPTIONAL("simplify", UNLESS_TIDY | NEEDS_ORDER, propagate_values), \
        OPTIONAL("graph", UNLESS_TIDY | TIDIES, simplify_graph)

const Pass passes[] = {
    {"read", .form = FORM_SOURCE},

    /* The source form. Callees go through these first, and are kept for their callers. */
    {"switches", FORM_SOURCE, .on_ir = lower_switches},
    OPTIONAL("local-moves", 0, expand_local_moves),
    OPTIONAL("allocas", 0, promote_allocas),
    {"assumptions", FORM_SOURCE, .on_ir = apply_assumptions},
    {"inline", FORM_SOURCE, .on_ir = inline_calls},
    OPTIONAL("constant-copies", 0, remove_constant_copies),
    OPTIONAL("short-moves", 0, expand_short_moves),
    TIDY_UP,
    OPTIONAL("choices", NEEDS_ORDER, split_chosen_loads),
    OPTIONAL("threading", NEEDS_ORDER, thread_jumps),
    OPTIONAL("selects", NEEDS_ORDER, flatten_branches),
    TIDY_UP,
    {"parameters", FORM_SOURCE, .on_ir = classify_for_callers},
    {"plan", .form = FORM_SOURCE},

    /* Only for the functions that are compiled. Unrolling may free arrays that hold further loops' counts. */
    OPTIONAL("unroll-fully", NEEDS_ORDER, unroll_fully),
    TIDY_UP,
    OPTIONAL("threading", NEEDS_ORDER, thread_jumps),
    OPTIONAL("unroll-fully", NEEDS_ORDER, unroll_fully),
    OPTIONAL("choices", NEEDS_ORDER, split_chosen_loads),
    TIDY_UP,
    OPTIONAL("steps", NEEDS_ORDER, settle_counters),
    OPTIONAL("rotate", NEEDS_ORDER | THEN_SIMPLIFY_GRAPH, rotate_loops),
    OPTIONAL("address-spaces", 0, infer_address_spaces),
    OPTIONAL("objects", NEEDS_ORDER, classify_accesses),
    OPTIONAL("values", NEEDS_ORDER, propagate_with_loads),
    OPTIONAL("graph", TIDIES, simplify_graph),
    OPTIONAL("stores", 0, remove_overwritten_stores),
    OPTIONAL("arms", NEEDS_ORDER, merge_arms),
    OPTIONAL("invariants", NEEDS_ORDER, hoist_accesses),
    TIDY_UP,
    OPTIONAL("unroll", NEEDS_ORDER, unroll_loops),
    {"block-moves", FORM_SOURCE, .on_ir = expand_block_moves},
    {"allocas", FORM_SOURCE, .on_ir = promote_allocas},
    {"graph", FORM_SOURCE, .on_ir = simplify_graph},
    {"address-spaces", FORM_SOURCE, .on_ir = infer_address_spaces},
    {"arrays", FORM_SOURCE, .on_ir = promote_arrays},
    {"slots", FORM_SOURCE, NEEDS_ORDER, .on_ir = share_allocas},
    {"objects", FORM_SOURCE, NEEDS_ORDER, .on_ir = classify_accesses},
    {"accesses", FORM_SOURCE, NEEDS_ORDER, .on_ir = mark_unclobbered_loads},
    {"repeated-loads", FORM_SOURCE, NEEDS_ORDER, .on_ir = remove_repeated_loads},
    {"atomics", FORM_SOURCE, THEN_SIMPLIFY_GRAPH, .on_ir = expand_atomics},
    {"memory-layout", FORM_SOURCE, .on_ir = lay_out_memory},
    {"pins", FORM_SOURCE, .on_ir = pin_arithmetic},
    {"divisions", FORM_SOURCE, .on_ir = shorten_divisions},
    {"expansions", FORM_SOURCE, .on_ir = expand_into_control_flow},
    {"lower", FORM_SOURCE, NEEDS_ORDER, .on_ir = lower_function},

    /* The legal form. */
    {"constant-branches", FORM_LEGAL, .on_ir = fold_constant_branches},
    {"uniformity", .form = FORM_LEGAL, NEEDS_UNIFORMITY},
    {"flatten", FORM_LEGAL, NEEDS_UNIFORMITY | THEN_REANALYSE, .on_ir = flatten_branches},
    {"wave-atomics", FORM_LEGAL, NEEDS_UNIFORMITY | THEN_REANALYSE, .on_ir = combine_atomics},
    {"waterfalls", FORM_LEGAL, NEEDS_UNIFORMITY | THEN_REANALYSE | THEN_REPEAT, .on_ir = build_waterfalls},
    {"narrow", FORM_LEGAL, NEEDS_UNIFORMITY, .on_ir = narrow_values},
    {"addresses", FORM_LEGAL, NEEDS_UNIFORMITY, .on_ir = shape_addresses},
    {"lds-size", FORM_LEGAL, NEEDS_UNIFORMITY, .on_ir = estimate_lds},
    {"products", FORM_LEGAL, NEEDS_UNIFORMITY, .on_ir = reduce_products},
    {"counters", FORM_LEGAL, NEEDS_UNIFORMITY, .on_ir = reduce_counters},
    {"sink", FORM_LEGAL, NEEDS_UNIFORMITY, .on_ir = sink_values},
    {"merge", FORM_LEGAL, NEEDS_UNIFORMITY, .on_ir = merge_accesses},
    {"pairs", FORM_LEGAL, NEEDS_UNIFORMITY | ONLY_TO_OPTIMISE, .on_ir = pair_operations},
    {"hoist", FORM_LEGAL, NEEDS_UNIFORMITY, .on_ir = hoist_invariants},
    {"combine", FORM_LEGAL, NEEDS_UNIFORMITY, .on_ir = combine},
    {"accumulators", FORM_LEGAL, NEEDS_UNIFORMITY, .on_ir = join_accumulator_phis},
    {"whole-wave", FORM_LEGAL, NEEDS_UNIFORMITY, .on_ir = isolate_whole_wave_code},
    {"select", FORM_LEGAL, NEEDS_UNIFORMITY, .to_machine = select_instructions},

    /* The machine form, on the lanes' graph. */
    {"fold", FORM_MACHINE, .on_machine = fold_operands, .check = check_values},
    {"schedule", FORM_MACHINE, .on_machine = schedule_instructions, .check = check_values},
    {"vector-registers", FORM_MACHINE, .on_machine = allocate_vector_registers},
    {"inactive-lanes", FORM_MACHINE, .on_machine = preserve_inactive_lanes},
    {"spills", FORM_MACHINE, .on_machine = expand_spills},

    /* On the wave's graph. */
    {"linearise", FORM_MACHINE, .on_machine = linearise},
    {"scalar-registers", FORM_MACHINE, .on_machine = allocate_scalar_registers},
    {"edges", FORM_MACHINE, .on_machine = split_edges},
    {"indexing", FORM_MACHINE, .on_machine = expand_indexing},
    {"copies", FORM_MACHINE, .on_machine = lower_copies},
    {"frame", FORM_MACHINE, .on_machine = build_frame},
    {"block-layout", FORM_MACHINE, .on_machine = lay_out_blocks},
    {"encodings", FORM_MACHINE, .on_machine = choose_encodings},
    {"waits", FORM_MACHINE, .on_machine = insert_waits},
    {"high-vgprs", FORM_MACHINE, .on_machine = reach_high_vgprs},
    {"hazards", FORM_MACHINE, .on_machine = fix_hazards},
    {"latches", FORM_MACHINE, .on_machine = rotate_latches},
    {"branches", FORM_MACHINE, .on_machine = resolve_branches, .check = check_encodings},
    {"preload", FORM_MACHINE, .on_machine = add_preload_header, .check = check_data_flow},
};

const unsigned pass_count = COUNT_OF(passes);
