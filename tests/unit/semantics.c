/* Every opcode of every family has a meaning in the simulator, but for those that its documentation lists. */
#include "sim/machine.h"
#include <stdarg.h>

#include <cmocka.h>

static const char unsupported[] =
    "exp image_* tbuffer_* buffer_load_format* buffer_load_d16_format* buffer_load_d16_hi_format* "
    "buffer_store_format* buffer_store_d16_format* buffer_store_d16_hi_format* ds_gws_init ds_gws_sema_* "
    "ds_ordered_count "
    "global_atomic_ordered_add_b64 ds_atomic_* "
    "s_get_barrier_state s_alloc_vgpr s_setkill global_load_block global_store_block scratch_load_block "
    "scratch_store_block global_load_tr4_b64 global_load_tr6_b96 ds_load_tr4_b64 ds_load_tr6_b96";

static void every_opcode_has_a_meaning(void **state)
{
    static const char *const processors[] = {"gfx600",  "gfx700",  "gfx803",  "gfx900",  "gfx906",  "gfx908",
                                             "gfx90a",  "gfx942",  "gfx950",  "gfx1010", "gfx1030", "gfx1100",
                                             "gfx1151", "gfx1170", "gfx1201", "gfx1250"};
    Failure failure;
    Arena arena = {.failure = &failure};
    unsigned surprises = 0;
    (void)state;
    for (size_t i = 0; i < COUNT_OF(processors); i++) {
        Machine machine = {.arena = &arena, .code = NEW_ZEROS(&arena, DecodedKernel, 1)};
        assert_true(target_by_name(&machine.target, string_of(processors[i])));
        for (Opcode opcode = 1; opcode < OPCODE_COUNT; opcode++) {
            if (!form_of(&machine.target, opcode)->properties)
                continue;
            if (!meaning_of(&machine, opcode)->execute != shape_is(opcode_name(opcode), unsupported)) {
                print_error("%s: %s\n", processors[i], opcode_name(opcode));
                surprises++;
            }
        }
    }
    arena_destroy(&arena);
    assert_int_equal(surprises, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_opcode_has_a_meaning)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
