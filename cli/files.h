/* Input, output and errors for the commands. What fails here ends the process.
 *
 * On a small module, system calls and fresh pages cost more than compiling does, so these make few of either. */
#pragma once

#include "gcnc.h"

typedef struct {
    char *bytes;
    size_t size;
    bool ends_in_zero; /* a zero follows the bytes */
} Input;

/* Prints "gcnc: error: ..." and exits with 1. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

void print_diagnostic(const char *path, const gcnc_diagnostic *diagnostic);

bool is_standard_stream(const char *path);

/* To its end, and with a zero after it. The name is for messages. */
Input read_stream(int file, const char *name);

Input read_input(const char *path);

/* A file is replaced whole or not at all. */
void write_output(const char *path, const void *bytes, size_t size);
