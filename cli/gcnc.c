/* The gcnc command: reads a file, calls the library, writes a file. */
#include "files.h"
#include "flags.h"
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* They give way to the code on the standard output. */
static void write_remarks(const char *path, const char *text, const char *code_path)
{
    if (text && is_standard_stream(path) && is_standard_stream(code_path))
        fputs(text, stderr);
    else if (text)
        write_output(path, text, strlen(text));
}

static const char *name_output(const Command *command, char name[PATH_MAX])
{
    static const char suffixes[][8] = {[GCNC_HSACO] = ".hsaco", [GCNC_OBJECT] = ".o", [GCNC_ASSEMBLY] = ".s"};
    if (command->output)
        return command->output;
    if (is_standard_stream(command->input) || command->options.debugging.stop_after ||
        command->options.debugging.run_passes)
        return "-";
    const char *dot = strrchr(command->input, '.');
    bool has_suffix = dot && (strcmp(dot, ".ll") == 0 || strcmp(dot, ".bc") == 0);
    int length = (int)strlen(command->input) - (has_suffix ? 3 : 0);
    if (snprintf(name, PATH_MAX, "%.*s%s", length, command->input, suffixes[command->options.format]) >= PATH_MAX)
        die("the name '%s' is too long", command->input);
    return name;
}

static void trace(void *stream, const char *text, size_t size)
{
    fwrite(text, 1, size, stream);
}

int main(int count, char **words)
{
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is reported as a full disk is */
    Command command = parse_command_line(words + (count > 0));
    gcnc_options *options = &command.options;
    if (options->debugging.print_after || options->debugging.time_passes) {
        options->debugging.trace = trace;
        options->debugging.context = stderr;
    }
    Input input = read_input(command.input);
    options->input_ends_in_zero = input.ends_in_zero;
    for (size_t i = 0; i < options->linked_count; i++) {
        Input linked = read_input(command.linked_paths[i]);
        command.linked[i] = (gcnc_input){linked.bytes, linked.size, command.linked[i].is_library, linked.ends_in_zero};
    }

    const gcnc_result *result = gcnc_compile(input.bytes, input.size, options);
    if (result->error) {
        print_diagnostic(result->error->input ? command.linked_paths[result->error->input - 1] : command.input,
                         result->error);
        gcnc_release(result);
        exit(1);
    }
    char name[PATH_MAX];
    const char *output = options->format == GCNC_NO_CODE ? "" : name_output(&command, name);
    if (options->format != GCNC_NO_CODE)
        write_output(output, result->code, result->code_size);
    for (size_t i = 0; i < result->warning_count; i++)
        print_diagnostic(command.input, result->warnings[i]);
    write_remarks("-", result->explanation, output);
    write_remarks(command.report, result->report, output);
#ifdef __SANITIZE_ADDRESS__
    gcnc_release(result);
    exit(0);
#else
    _Exit(0); /* nothing is buffered, and tidying up would be a thirtieth of a small compilation */
#endif
}
