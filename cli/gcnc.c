/* The gcnc command: reads a file, calls the library, writes a file.
 *
 * On a small module, system calls and fresh pages cost more than compiling does, so this makes few of either. */
#include "flags.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char *bytes;
    size_t size;
} Input;

static bool is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* With a zero after it. */
static Input read_input(const char *path)
{
    struct stat status;
    int file = is_standard_stream(path) ? STDIN_FILENO : open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status) != 0)
        die("cannot read '%s': %s", path, strerror(errno));
    Input input = {NULL, 0};
    size_t capacity = 0;
    for (ssize_t count = 1; count && (!status.st_size || input.size != (size_t)status.st_size);) {
        if (input.size == capacity) {
            capacity = capacity ? 2 * capacity : status.st_size ? (size_t)status.st_size : 1 << 16;
            input.bytes = capacity <= UINT_MAX ? realloc(input.bytes, capacity + 1) : NULL;
            if (!input.bytes)
                die("'%s' is too large", path);
        }
        count = read(file, input.bytes + input.size, capacity - input.size);
        if (count < 0)
            die("cannot read '%s': %s", path, strerror(errno));
        input.size += (size_t)count;
    }
    input.bytes[input.size] = 0;
    return input;
}

static bool write_all(int file, const char *bytes, size_t size)
{
    for (ssize_t count; size; bytes += count, size -= (size_t)count)
        if ((count = write(file, bytes, size)) < 0)
            return false;
    return true;
}

/* The bytes go to a new file beside the old one, which is replaced only when all of them are there. */
static bool replace_file(const char *path, const void *bytes, size_t size)
{
    const char *slash = strrchr(path, '/');
    char temporary[PATH_MAX + 32];
    snprintf(temporary, sizeof temporary, "%.*s.gcnc-%d", slash ? (int)(slash + 1 - path) : 0, path, getpid());
    int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (file < 0)
        return false;
    if (write_all(file, bytes, size) && close(file) == 0 && rename(temporary, path) == 0)
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

/* A symbolic link is followed, and a device or a pipe is written as it is. */
static bool write_file(const char *path, const void *bytes, size_t size)
{
    struct stat status;
    if (is_standard_stream(path))
        return write_all(STDOUT_FILENO, bytes, size);
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
        return replace_file(path, bytes, size);
    char resolved[PATH_MAX];
    if (S_ISLNK(status.st_mode) && realpath(path, resolved))
        return write_file(resolved, bytes, size);
    int file = open(path, O_WRONLY | O_CREAT, 0666);
    return file >= 0 && write_all(file, bytes, size) && close(file) == 0;
}

static void write_output(const char *path, const void *bytes, size_t size)
{
    if (!write_file(path, bytes, size))
        die("cannot write '%s': %s", path, strerror(errno));
}

static const char *name_output(const Command *command, char name[PATH_MAX])
{
    static const char suffixes[][8] = {[GCNC_HSACO] = ".hsaco", [GCNC_OBJECT] = ".o", [GCNC_ASSEMBLY] = ".s"};
    if (command->output)
        return command->output;
    if (is_standard_stream(command->input) || command->options.debugging.stop_after)
        return "-";
    const char *dot = strrchr(command->input, '.');
    bool has_suffix = dot && (strcmp(dot, ".ll") == 0 || strcmp(dot, ".bc") == 0);
    int length = (int)strlen(command->input) - (has_suffix ? 3 : 0);
    if (snprintf(name, PATH_MAX, "%.*s%s", length, command->input, suffixes[command->options.format]) >= PATH_MAX)
        die("the name '%s' is too long", command->input);
    return name;
}

static void print_error(const char *path, const gcnc_diagnostic *error)
{
    fputs(is_standard_stream(path) ? "<stdin>" : path, stderr);
    if (error->line)
        fprintf(stderr, ":%u:%u", error->line, error->column);
    fputs(error->is_internal ? ": error: internal error: " : ": error: ", stderr);
    if (error->function[0] && !error->line)
        fprintf(stderr, "in function %s: ", error->function);
    fprintf(stderr, "%s\n", error->message);
}

static void trace(void *stream, const char *text, size_t size)
{
    fwrite(text, 1, size, stream);
}

/* One growth of the heap then serves all arenas, and nothing is given back before the exit. */
static void tune_allocator(void)
{
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TOP_PAD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

int main(int count, char **words)
{
    tune_allocator();
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is reported as a full disk is */
    Command command = parse_command_line(words + (count > 0));
    gcnc_options *options = &command.options;
    if (options->debugging.print_after || options->debugging.time_passes) {
        options->debugging.trace = trace;
        options->debugging.context = stderr;
    }
    Input input = read_input(command.input);
    options->input_ends_in_zero = true;

    const gcnc_result *result = gcnc_compile(input.bytes, input.size, options);
    if (result->error) {
        print_error(command.input, result->error);
        _exit(1);
    }
    char name[PATH_MAX];
    const char *output = options->format == GCNC_NO_CODE ? "" : name_output(&command, name);
    if (options->format != GCNC_NO_CODE)
        write_output(output, result->code, result->code_size);
    if (result->explanation && is_standard_stream(output))
        fputs(result->explanation, stderr);
    else if (result->explanation)
        write_output("-", result->explanation, strlen(result->explanation));
    _exit(0); /* nothing is buffered, and the system frees memory faster than we would */
}
