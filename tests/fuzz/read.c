/* A libFuzzer target for both readers. Any input may be refused, but what is accepted must pass the checker. */
#include "read/read.h"
#include "ir/check.h"
#include "ir/print.h"
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void read_everything(String input, Arena *module_arena, Arena *arena, Arena *scratch)
{
    static const Target target = {.wave_size = 64};
    const Module *module = read_module(input, &(ReadOptions){0}, module_arena);
    for (SymbolId id = 1; id < module->symbols.count; id++) {
        if (symbol_at(module, id)->kind != SYMBOL_FUNCTION || !symbol_at(module, id)->is_defined)
            continue;
        arena_reset(arena);
        Function *function = read_body(module, id, &target, arena, scratch);
        check_function(function);
        print_function(&(Buffer){.arena = arena}, function);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static Failure failure;
    static Arena module_arena = {.failure = &failure}, arena = {.failure = &failure}, scratch = {.failure = &failure};
    char *copy = memcpy(calloc(size + 1, 1), bytes, size);
    String input = {copy, size};
    if (!setjmp(failure.escape)) {
        read_everything(input, &module_arena, &arena, &scratch);
    } else if (failure.is_bug) {
        fprintf(stderr, "%s\n", failure.message);
        abort();
    } else {
        find_text_position(input, failure.location, &(TextPosition){0});
    }
    arena_reset(&module_arena);
    arena_reset(&scratch);
    free(copy);
    return 0;
}
