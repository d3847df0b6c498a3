/* What clang's back end would have said, in its words where tools search for them. */
#define _GNU_SOURCE
#include "launcher.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void name_ignored_options(Job job)
{
    for (char **word = job; (word = find_word(word, "-mllvm")) && word[1]; word++)
        if (strcmp(word[1], "-amdgpu-internalize-symbols") != 0 &&
            !starts_with(word[1], "--amdhsa-code-object-version"))
            fprintf(stderr, "gcnc-clang: note: gcnc ignores '-mllvm %s'\n", word[1]);
}

/* binutils' c++filt is wherever clang can link a program. It takes a word without spaces as one name. */
static char *demangle(const char *text)
{
    const char *start = strstr(text, "_Z");
    if (!start)
        return format_text("%s", text);
    int length = (int)strcspn(start, " ,:'");
    Input name;
    if (run((char *[]){"c++filt", format_text("%.*s", length, start), NULL}, STDOUT_FILENO, &name) != 0 || !name.size)
        return format_text("%s", text);
    return format_text("%.*s%.*s%s", (int)(start - text), text, (int)name.size - 1, name.bytes,
                       demangle(start + length));
}

static bool is_error(Job job, const char *warning)
{
    return (find_word(job, "-Werror") || find_word(job, format_text("-Werror=%s", warning))) &&
           !find_word(job, format_text("-Wno-error=%s", warning));
}

static bool is_silenced(Job job, const char *warning)
{
    return find_word(job, "-w") || find_word(job, "-Wno-everything") || find_word(job, format_text("-Wno-%s", warning));
}

static const char *name_place(Job job, gcnc_place place)
{
    if (!place.line)
        return is_gpu_link(job) ? "gcnc-clang" : job[count_words(job) - 1];
    return place.column ? format_text("%s:%u:%u", place.file, place.line, place.column)
                        : format_text("%s:%u", place.file, place.line);
}

/* Gives whether it is an error. */
static bool print_warning(FILE *stream, Job job, gcnc_place place, const char *kind, const char *message)
{
    if (is_silenced(job, kind))
        return false;
    bool fails = is_error(job, kind);
    fprintf(stream, "%s: %s: %s [%s-W%s]\n", name_place(job, place), fails ? "error" : "warning", demangle(message),
            fails ? "-Werror," : "", kind);
    return fails;
}

static bool check_frame(FILE *stream, Job job, gcnc_place place, const gcnc_function *function)
{
    const char *limit = joined_value(job, "-fwarn-stack-size=");
    return limit && function->scratch_bytes > strtoul(limit, NULL, 10) &&
           print_warning(stream, job, place, "frame-larger-than",
                         format_text("stack frame size (%u) exceeds limit (%s) in '%s'", function->scratch_bytes, limit,
                                     function->name));
}

static void print_resources(FILE *stream, const char *source, const gcnc_function *function)
{
    static const char flag[] = "[-Rpass-analysis=kernel-resource-usage]";
    const struct {
        const char *name;
        unsigned value;
    } rows[] = {
        {"TotalSGPRs", function->sgprs.used},
        {"VGPRs", function->vgprs.used},
        {"AGPRs", function->agprs},
        {"ScratchSize [bytes/lane]", function->scratch_bytes},
        {"Occupancy [waves/SIMD]", function->waves},
        {"SGPRs Spill", function->sgpr_spills},
        {"VGPRs Spill", function->vgpr_spills},
        {"LDS Size [bytes/block]", function->lds_bytes.used},
    };
    fprintf(stream, "%s: remark: Function Name: %s %s\n", source, function->name, flag);
    for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++)
        fprintf(stream, "%s: remark:     %s: %u %s\n", source, rows[i].name, rows[i].value, flag);
}

static bool print_result(FILE *stream, Job job, const gcnc_result *result)
{
    const gcnc_diagnostic *error = result->error;
    bool has_failed = error;
    if (error)
        fprintf(stream, "%s: error: %s%s%s\n", name_place(job, error->source),
                error->is_internal ? "internal error: " : "",
                *error->function ? format_text("in function %s: ", demangle(error->function)) : "",
                demangle(error->message));
    for (size_t i = 0; i < result->warning_count; i++) {
        const gcnc_diagnostic *warning = result->warnings[i];
        has_failed |= print_warning(stream, job, warning->source, warning->kind, warning->message);
    }
    for (size_t i = 0; i < result->function_count; i++) {
        has_failed |= check_frame(stream, job, result->function_places[i], &result->functions[i]);
        if (result->functions[i].is_kernel && find_word(job, "-Rpass-analysis=kernel-resource-usage"))
            print_resources(stream, name_place(job, result->function_places[i]), &result->functions[i]);
    }
    return has_failed;
}

Verdict judge_result(Job job, const gcnc_result *result)
{
    Verdict verdict = {0};
    size_t size;
    FILE *stream = open_memstream(&verdict.text, &size);
    if (!stream)
        die("out of memory");
    verdict.has_failed = print_result(stream, job, result);
    fclose(stream);
    return verdict;
}
