/* The tokens, numbers and registers of one line of assembly. */
#pragma once

#include "isa/syntax.h"

typedef struct {
    const Target *target;
    String line;
    const char *next, *end;
    Failure *failure;
    Location location;
    unsigned depth; /* of parentheses and signs */
} Scanner;

_Noreturn void reject_line(const Scanner *scanner, const char *problem);

/* All of these skip blanks first. Those that return false have taken nothing. */
char peek_character(Scanner *scanner); /* 0 at the end */
bool take_sign(Scanner *scanner, char character);
void expect_sign(Scanner *scanner, char character);
String peek_word(Scanner *scanner); /* empty if there is none */
String take_word(Scanner *scanner);
bool take_keyword(Scanner *scanner, const char *word);
bool take_prefix(Scanner *scanner, const char *word, char follower); /* such as "neg(" or "offset:" */
bool take_register(Scanner *scanner, Operand *operand);              /* one of any size has size 0 */
bool take_float(Scanner *scanner, double *value);

/* An expression of integers. Between bars, "|" is no operator. */
int64_t scan_integer(Scanner *scanner, bool is_between_bars);
unsigned scan_field(Scanner *scanner, unsigned width);

/* One of the names in an Option's values. */
unsigned scan_name(Scanner *scanner, const char *values);

/* The 16-bit field of a scalar instruction, as a number or in the words for its kind. */
int32_t scan_immediate(Scanner *scanner, ImmediateKind kind);
