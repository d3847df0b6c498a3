/* The inputs of a link, with archives treated as a linker does. */
#pragma once

#include "jobs.h"

typedef struct {
    gcnc_input *items;
    size_t count;
    Input *archives; /* whose members are taken only when they are needed */
    size_t archive_count;
} LinkInputs;

/* Both give false if what they add is not bitcode. */
bool add_link_input(LinkInputs *inputs, Input file, bool is_whole);
bool take_definition(LinkInputs *inputs, const char *symbol); /* adds nothing if no archive defines it */

/* The symbols that the result's ELF file needs and lacks. The list ends in NULL, and is empty after an error. */
const char **list_undefined(const gcnc_result *result);
