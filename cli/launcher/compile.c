/* A job that would make GPU code stops at bitcode instead, and gcnc compiles that.
 *
 * When optimising, clang neither runs LLVM's passes nor links the device libraries: gcnc does both. */
#include "launcher.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool is_gpu_front_end(Job job)
{
    const char *triple = value_of(job, "-triple");
    return find_word(job, "-cc1") && triple && (starts_with(triple, "amdgcn") || starts_with(triple, "amdgpu")) &&
           value_of(job, "-o");
}

/* The job that only turns this one's output into a code object, or NULL. */
static Job find_link(Job job, const Plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        if (links_only(plan->jobs[i], value_of(job, "-o")))
            return plan->jobs[i];
    return NULL;
}

static char **find_request(Job job)
{
    char **request = find_word(job, "-emit-obj");
    request = request ? request : find_word(job, "-S");
    return request ? request : find_word(job, "-emit-llvm-bc");
}

bool makes_code(Job job, const Plan *plan)
{
    return is_gpu_front_end(job) && find_request(job) && (!find_word(job, "-emit-llvm-bc") || find_link(job, plan));
}

static bool is_optimising(Job job)
{
    const char *level = joined_value(job, "-O");
    return level && strcmp(level, "0") != 0 && !find_word(job, "-disable-llvm-passes");
}

/* These flags put passes of their own into LLVM's pipeline, or ask what it did. */
static bool needs_llvm_passes(Job job)
{
    static const char *const flags[] = {"-fsanitize",         "-fpass-plugin", "-fprofile-",
                                        "-finstrument-",      "-fcoroutines",  "-fenable-matrix",
                                        "-fopenmp",           "--hipstdpar",   "-fembed-bitcode=",
                                        "-opt-record-file",   "-Rpass=",       "-Rpass-missed=",
                                        "-fverify-debuginfo", "-load",         "-fmemory-profile"};
    for (size_t i = 0; i < sizeof flags / sizeof flags[0]; i++)
        if (joined_value(job, flags[i]))
            return true;
    const char *wish = getenv("GCNC_LLVM_OPT");
    return wish && *wish && strcmp(wish, "0") != 0;
}

Job without_optimiser(Job job)
{
    return is_optimising(job) && !needs_llvm_passes(job) ? insert_word(job, 1, "-disable-llvm-passes") : job;
}

static char *join_features(Job job)
{
    size_t size = 1;
    for (char **word = job; *word; word++)
        size += strlen(*word);
    char *features = allocate(size, 1);
    for (char **word = job; (word = find_word(word, "-target-feature")) && word[1]; word++)
        sprintf(strchr(features, 0), "%s%s", *features ? "," : "", word[1]);
    return features;
}

/* Moves them from the job's words to the options. */
static void take_libraries(Job job, gcnc_options *options)
{
    gcnc_input *libraries = allocate(count_words(job), sizeof *libraries);
    options->linked = libraries;
    for (char **word; (word = find_word(job, "-mlink-builtin-bitcode")) && word[1];) {
        Input file = read_input(word[1]);
        libraries[options->linked_count++] = (gcnc_input){file.bytes, file.size, true, file.ends_in_zero};
        memmove(word, word + 2, (count_words(word + 2) + 1) * sizeof *word);
    }
}

/* NULL if the front end fails. */
static const gcnc_result *compile(Job front_end, const gcnc_options *options)
{
    Input bitcode;
    if (run(front_end, STDOUT_FILENO, &bitcode) != 0)
        return NULL;
    const gcnc_result *result = gcnc_compile(bitcode.bytes, bitcode.size, options);
    free(bitcode.bytes);
    return result;
}

/* LLVM's passes also lower a few constructs that gcnc does not know, such as OpenCL's printf. */
static const gcnc_result *compile_either_way(Job job, const gcnc_options *options, bool tells)
{
    Job bare = without_optimiser(job);
    if (bare == job)
        return compile(job, options);
    gcnc_options linking = *options;
    take_libraries(bare, &linking);
    const gcnc_result *first = compile(bare, &linking);
    if (!first || !first->error)
        return first;
    const gcnc_result *second = compile(insert_word(job, 1, "-w"), options);
    if (tells && second && !second->error)
        fprintf(stderr, "gcnc-clang: note: LLVM's optimiser ran on %s, since without it: %s\n",
                job[count_words(job) - 1], first->error->message);
    gcnc_release(first);
    return second;
}

/* Only line tables tell where in the source something is, so a job that has something to say is done again with them.
 * Its code is not used. */
static char *add_source_lines(Job job, const gcnc_options *options, Verdict verdict)
{
    if (!*verdict.text || joined_value(job, "-debug-info-kind="))
        return verdict.text;
    Job with_lines = insert_word(insert_word(job, 1, "-debug-info-kind=line-tables-only"), 1, "-w");
    const gcnc_result *result = compile_either_way(with_lines, options, false);
    char *text = result ? judge_result(job, result).text : "";
    gcnc_release(result);
    return *text ? text : verdict.text;
}

int compile_for_gpu(Job job, const Plan *plan)
{
    Job link = find_word(job, "-S") ? NULL : find_link(job, plan);
    const char *output = value_of(link ? link : job, "-o");
    gcnc_options options = {.processor = value_of(job, "-target-cpu"),
                            .features = join_features(job),
                            .format = link                   ? GCNC_HSACO
                                      : find_word(job, "-S") ? GCNC_ASSEMBLY
                                                             : GCNC_OBJECT,
                            .fast_math = find_word(job, "-ffp-contract=fast") ? GCNC_CONTRACT : 0,
                            .input_ends_in_zero = true,
                            .optimize = is_optimising(job)};
    if (link)
        link[0] = NULL;
    *find_request(job) = "-emit-llvm-bc";
    find_word(job, "-o")[1] = "-";
    name_ignored_options(job);
    const gcnc_result *result = compile_either_way(job, &options, true);
    if (!result)
        return 1;
    Verdict verdict = judge_result(job, result);
    fputs(add_source_lines(job, &options, verdict), stderr);
    if (!verdict.has_failed)
        write_output(output, result->code, result->code_size);
    gcnc_release(result);
    return verdict.has_failed;
}
