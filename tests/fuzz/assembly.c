/* A libFuzzer target for the parser of inline assembly. What it accepts must encode and print. */
#include "isa/codec.h"
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static Failure failure;
static Arena arena = {.failure = &failure};

static void assemble(const char *processor, String line)
{
    Target target;
    target_by_name(&target, string_of(processor));
    if (!setjmp(failure.escape)) {
        Instruction parsed[2];
        String symbol = {0};
        uint32_t words[MOST_INSTRUCTION_WORDS];
        parse_instruction(&target, line, parsed, &symbol, &failure, 0);
        encode_instruction(&target, parsed, words);
        print_instruction(&(Buffer){.arena = &arena}, &target, parsed, symbol);
    } else if (failure.is_bug) {
        fprintf(stderr, "%s: %s\n", processor, failure.message);
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const processors[] = {"gfx600", "gfx803", "gfx950", "gfx1030", "gfx1100", "gfx1250"};
    for (size_t i = 0; i < COUNT_OF(processors); i++)
        assemble(processors[i], (String){(const char *)bytes, size});
    arena_reset(&arena);
    return 0;
}
