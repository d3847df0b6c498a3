/* Where lld would make a code object from bitcode, gcnc links, optimises and compiles it. */
#include "archives.h"
#include "launcher.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL_LINKER "GCNC_REAL_LLD"

bool is_gpu_link(Job job)
{
    const char *emulation = value_of(job, "-m"), *processor = joined_value(job, "-plugin-opt=mcpu=");
    return runs_program(job, "lld") && find_word(job, "-shared") && value_of(job, "-o") &&
           ((emulation && strcmp(emulation, "elf64_amdgpu") == 0) || (processor && starts_with(processor, "gfx")) ||
            find_word(job, "--no-undefined"));
}

/* How many words at this place are a flag that changes nothing for gcnc, or that it reads elsewhere. */
static size_t count_harmless(char **word)
{
    static const char *const with_value[] = {"-flavor", "-m", "-o", "-L"};
    static const char *const starts[] = {
        "-shared", "--no-undefined", "--whole-archive", "--no-whole-archive", "-plugin-opt", "--lto", "-L"};
    for (size_t i = 0; word[1] && i < sizeof with_value / sizeof with_value[0]; i++)
        if (strcmp(*word, with_value[i]) == 0)
            return 2;
    for (size_t i = 0; i < sizeof starts / sizeof starts[0]; i++)
        if (starts_with(*word, starts[i]))
            return 1;
    return 0;
}

/* The files, and the flags that gcnc does not know. */
static Job list_operands(Job job)
{
    Job operands = allocate(count_words(job), sizeof(char *)), end = operands;
    for (char **word = job + 1; *word;) {
        size_t harmless = count_harmless(word);
        if (!harmless)
            *end++ = *word++;
        word += harmless;
    }
    return operands;
}

bool links_only(Job job, const char *object)
{
    if (!is_gpu_link(job))
        return false;
    Job operands = list_operands(job);
    return count_words(operands) == 1 && strcmp(operands[0], object) == 0;
}

static char *find_library(Job job, const char *name)
{
    for (char **word = job; *word; word++) {
        const char *folder = strcmp(*word, "-L") == 0 ? word[1] : starts_with(*word, "-L") ? *word + 2 : NULL;
        char *path = folder ? format_text("%s/lib%s.a", folder, name) : NULL;
        if (path && access(path, R_OK) == 0)
            return path;
    }
    return NULL;
}

static bool is_in_whole_archives(Job job, const char *operand)
{
    bool is_whole = false;
    for (char **word = job; *word != operand; word++)
        is_whole = strcmp(*word, "--whole-archive") == 0 || (is_whole && strcmp(*word, "--no-whole-archive") != 0);
    return is_whole;
}

/* Gives why gcnc cannot do the job, or NULL. */
static const char *read_inputs(Job job, LinkInputs *inputs)
{
    for (char **operand = list_operands(job); *operand; operand++) {
        const char *path = starts_with(*operand, "-l") ? find_library(job, *operand + 2) : *operand;
        if (!path)
            return format_text("it finds no archive for '%s'", *operand);
        if (*path == '-' || *path == '@')
            return format_text("it does not know the linker's option '%s'", path);
        if (!add_link_input(inputs, read_input(path), is_in_whole_archives(job, *operand)))
            return format_text("'%s' is not all bitcode", path);
    }
    return NULL;
}

static const gcnc_result *compile_inputs(Job job, const LinkInputs *inputs, gcnc_format format)
{
    gcnc_options options = {.processor = joined_value(job, "-plugin-opt=mcpu="),
                            .features = joined_value(job, "-plugin-opt=-mattr="),
                            .format = format,
                            .optimize = !find_word(job, "-plugin-opt=O0"),
                            .linked = inputs->items + 1,
                            .linked_count = inputs->count - 1};
    return gcnc_compile(inputs->items[0].bytes, inputs->items[0].size, &options);
}

/* Only an object tells what is still undefined. Gives false if a member that is needed is not bitcode. */
static bool take_needed_members(Job job, LinkInputs *inputs)
{
    bool is_bitcode = true;
    for (size_t known = 0; is_bitcode && inputs->archive_count && known < inputs->count;) {
        known = inputs->count;
        const gcnc_result *result = compile_inputs(job, inputs, GCNC_OBJECT);
        for (const char **name = list_undefined(result); *name; name++)
            is_bitcode &= take_definition(inputs, *name);
        gcnc_release(result);
    }
    return is_bitcode;
}

static const char *link_bitcode(Job job, LinkInputs *inputs)
{
    if (!take_needed_members(job, inputs))
        return "a member of an archive is not bitcode";
    const gcnc_result *result = compile_inputs(job, inputs, GCNC_HSACO);
    const char *undefined = find_word(job, "--no-undefined") ? *list_undefined(result) : NULL;
    const char *obstacle = result->error ? format_text("%s", result->error->message)
                           : undefined   ? format_text("undefined symbol %s", undefined)
                                         : NULL;
    if (!obstacle) {
        fputs(judge_result(job, result).text, stderr);
        write_output(value_of(job, "-o"), result->code, result->code_size);
    }
    gcnc_release(result);
    return obstacle;
}

static bool has_bitcode(const LinkInputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (*(const char *)inputs->items[i].bytes == 'B')
            return true;
    return false;
}

/* Objects alone are lld's to link, and it makes no code of them. */
int link_for_gpu(Job job)
{
    LinkInputs inputs = {0};
    const char *obstacle = read_inputs(job, &inputs);
    if (!obstacle && inputs.count && !(obstacle = link_bitcode(job, &inputs)))
        return 0;
    if (has_bitcode(&inputs) || (obstacle && !inputs.count))
        fprintf(stderr, "gcnc-clang: warning: LLVM links and compiles the GPU code instead of gcnc: %s\n", obstacle);
    return run(job, 0, NULL);
}

char *pose_as_linker(const char *folder, const char *name, const char *real_linker)
{
    char *linker = format_text("%s/%s", folder, name), *launcher = realpath("/proc/self/exe", NULL);
    if (!launcher || (symlink(launcher, linker) != 0 && errno != EEXIST))
        die("cannot make '%s': %s", linker, strerror(errno));
    free(launcher);
    setenv(REAL_LINKER, real_linker, true);
    return linker;
}

Job find_linker_call(char **words)
{
    if (!runs_program(words, "lld") || !getenv(REAL_LINKER))
        return NULL;
    words[0] = getenv(REAL_LINKER);
    return words;
}
