/* A libFuzzer target for the whole compiler, with its checkers on. Any input may be refused, but never as an internal
 * error. Changing bytes seldom leaves IR valid, so most mutations trade a word for another of its class. */
#define _GNU_SOURCE
#include "gcnc.h"
#include "support/base.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);

/* Words stand between spaces; an underscore is a space within one. */
static const char *const classes[] = {
    " i1 i3 i8 i16 i24 i32 i48 i64 i65 i128 i256 <2_x_i8> <2_x_i16> <3_x_i32> <2_x_i64> <5_x_i1> <1_x_i32> ptr ",
    " half bfloat float double <2_x_half> <3_x_half> <2_x_bfloat> <2_x_float> <7_x_float> <2_x_double> ",
    " add sub mul udiv sdiv urem srem shl lshr ashr and or xor ",
    " fadd fsub fmul fdiv frem ",
    " zext sext trunc bitcast fptosi fptoui sitofp uitofp fpext fptrunc ptrtoint inttoptr ",
    " eq ne ult ule ugt uge slt sle sgt sge ",
    " oeq one olt ole ogt oge ord uno ueq une ",
    " xchg nand max min umax umin fmax fmin uinc_wrap udec_wrap usub_cond usub_sat ",
    " unordered monotonic acquire release acq_rel seq_cst ",
    " 0 1 2 3 4 5 6 7 8 16 31 32 33 63 64 255 256 4096 65536 -1 -2147483648 4294967296 undef poison zeroinitializer ",
};

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '%' || character == '_' || character == '-';
}

static String word_near(String text, size_t place)
{
    size_t start = place, end = place;
    while (start && is_in_word(text.bytes[start - 1]))
        start--;
    while (end < text.length && is_in_word(text.bytes[end]))
        end++;
    return (String){text.bytes + start, end - start};
}

static String choose_substitute(String text, String word, unsigned *seed)
{
    for (unsigned tries = 0; word.bytes[0] == '%' && tries < 100; tries++) {
        String other = word_near(text, (size_t)rand_r(seed) % text.length);
        if (other.length && other.bytes[0] == '%')
            return other;
    }
    char spaced[32];
    snprintf(spaced, sizeof spaced, " %.*s ", STRING_ARGUMENT(word));
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (!strstr(classes[i], spaced))
            continue;
        const char *start = classes[i] + 1 + (size_t)rand_r(seed) % (strlen(classes[i]) - 1);
        while (start[-1] != ' ')
            start--;
        return (String){start, strcspn(start, " ")};
    }
    return (String){0};
}

/* Replaces that one word, or all like it. Gives the new size, or 0 if there is no room. */
static size_t substitute(char *output, size_t most, String text, String old, String new, bool is_everywhere)
{
    size_t size = 0;
    for (size_t i = 0; i < text.length;) {
        String word = is_in_word(text.bytes[i]) ? word_near(text, i) : (String){text.bytes + i, 1};
        bool is_replaced = is_everywhere ? string_equal(word, old) : word.bytes == old.bytes;
        String written = is_replaced ? new : word;
        if (size + written.length > most)
            return 0;
        for (size_t j = 0; j < written.length; j++)
            output[size++] = is_replaced && written.bytes[0] == '<' && written.bytes[j] == '_' ? ' ' : written.bytes[j];
        i += word.length;
    }
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    char *copy = memcpy(malloc(size + 1), bytes, size);
    String text = {copy, size};
    size_t changed = 0;
    for (unsigned tries = size && rand_r(&seed) % 8 ? 50 : 0; tries && !changed; tries--) {
        String old = word_near(text, (size_t)rand_r(&seed) % size);
        String new = old.length ? choose_substitute(text, old, &seed) : old;
        if (new.length)
            changed = substitute((char *)bytes, most, text, old, new, old.bytes[0] != '%' && rand_r(&seed) % 2);
    }
    free(copy);
    return changed ? changed : LLVMFuzzerMutate(bytes, size, most);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const processors[] = {"gfx600", "gfx700",  "gfx803",  "gfx900",  "gfx908",  "gfx90a", "gfx942",
                                             "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1201", "gfx1250"};
    gcnc_options options = {.processor = processors[size % COUNT_OF(processors)],
                            .format = size % 2 ? GCNC_ASSEMBLY : GCNC_HSACO,
                            .threads = 1,
                            .optimize = size / 2 % 2,
                            .debugging.verify = true};
    const gcnc_result *result = gcnc_compile(bytes, size, &options);
    if (result->error && result->error->is_internal) {
        fprintf(stderr, "%s: %s\n", options.processor, result->error->message);
        abort();
    }
    gcnc_release(result);
    return 0;
}
