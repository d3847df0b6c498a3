#include "files.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096, FIRST_CAPACITY = 1 << 20 };

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("gcnc: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

void print_diagnostic(const char *path, const gcnc_diagnostic *diagnostic)
{
    fputs(is_standard_stream(path) ? "<stdin>" : path, stderr);
    if (diagnostic->line)
        fprintf(stderr, ":%u:%u", diagnostic->line, diagnostic->column);
    fputs(diagnostic->kind          ? ": warning: "
          : diagnostic->is_internal ? ": error: internal error: "
                                    : ": error: ",
          stderr);
    if (diagnostic->function[0] && !diagnostic->line)
        fprintf(stderr, "in function %s: ", diagnostic->function);
    fprintf(stderr, "%s\n", diagnostic->message);
    if (diagnostic->source.line)
        fprintf(stderr, "%s:%u: note: from this line of the source\n", diagnostic->source.file,
                diagnostic->source.line);
}

bool is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

static _Noreturn void die_reading(const char *name)
{
    die("cannot read '%s': %s", name, strerror(errno));
}

static _Noreturn void die_of_size(const char *name)
{
    die("'%s' is larger than 2 GiB", name);
}

Input read_stream(int file, const char *name)
{
    Input input = {.ends_in_zero = true};
    size_t capacity = 0;
    for (ssize_t count = 1; count; input.size += (size_t)count) {
        if (input.size == capacity) {
            capacity = capacity ? 2 * capacity : FIRST_CAPACITY;
            if (capacity > UINT_MAX)
                die_of_size(name);
            if (!(input.bytes = realloc(input.bytes, capacity)))
                die_reading(name);
        }
        count = read(file, input.bytes + input.size, capacity - input.size);
        if (count < 0)
            die_reading(name);
    }
    input.bytes[input.size] = 0;
    return input;
}

/* A mapping shares the system's cached pages, and fills the rest of the last one with zeros. */
Input read_input(const char *path)
{
    if (is_standard_stream(path))
        return read_stream(STDIN_FILENO, path);
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status) != 0)
        die_reading(path);
    if (!S_ISREG(status.st_mode) || !status.st_size)
        return read_stream(file, path);
    if (status.st_size > INT_MAX)
        die_of_size(path);
    size_t size = (size_t)status.st_size;
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    if (bytes == MAP_FAILED)
        die_reading(path);
    return (Input){bytes, size, size % SMALLEST_PAGE != 0};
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
    char temporary[PATH_MAX + 64]; /* containers repeat process ids, but the stack's address is random */
    snprintf(temporary, sizeof temporary, "%.*s.gcnc-%d-%p", slash ? (int)(slash + 1 - path) : 0, path, getpid(),
             (void *)temporary);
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

/* For a file that may be written but not replaced. Space is reserved first, so that a full disk leaves it whole. */
static bool overwrite_file(const char *path, const void *bytes, size_t size)
{
    int file = open(path, O_WRONLY);
    if (file < 0 || (size && (errno = posix_fallocate(file, 0, (off_t)size))))
        return false;
    return write_all(file, bytes, size) && ftruncate(file, (off_t)size) == 0 && close(file) == 0;
}

/* The folder may be unwritable or sticky, or the file may be mounted on its own. */
static bool forbids_replacing(int cause)
{
    return cause == EACCES || cause == EPERM || cause == EROFS || cause == EBUSY;
}

/* A symbolic link is followed, and a device or a pipe is written as it is. */
static bool write_file(const char *path, const void *bytes, size_t size)
{
    struct stat status;
    if (is_standard_stream(path))
        return write_all(STDOUT_FILENO, bytes, size);
    if (lstat(path, &status) != 0)
        return replace_file(path, bytes, size);
    if (S_ISREG(status.st_mode))
        return replace_file(path, bytes, size) || (forbids_replacing(errno) && overwrite_file(path, bytes, size));
    char resolved[PATH_MAX];
    if (S_ISLNK(status.st_mode) && realpath(path, resolved))
        return write_file(resolved, bytes, size);
    int file = open(path, O_WRONLY | O_CREAT, 0666);
    return file >= 0 && write_all(file, bytes, size) && close(file) == 0;
}

void write_output(const char *path, const void *bytes, size_t size)
{
    if (!write_file(path, bytes, size))
        die("cannot write '%s': %s", path, strerror(errno));
}
