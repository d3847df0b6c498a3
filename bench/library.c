/* Times calls into the library from a warm process, and shows whether its memory grows.
 *
 *     make build/bench/library && build/bench/library gfx942 kernel.ll 10000 */
#include "gcnc.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static bool compile(const char *input, size_t size, const gcnc_options *options, long calls)
{
    for (long i = 0; i < calls; i++) {
        const gcnc_result *result = gcnc_compile(input, size, options);
        bool failed = result->error;
        if (failed)
            fprintf(stderr, "error: %s\n", result->error->message);
        gcnc_release(result);
        if (failed)
            return false;
    }
    return true;
}

int main(int count, char **words)
{
    enum { WARM_UP = 10, LARGEST_INPUT = 1 << 24 };
    static char input[LARGEST_INPUT];
    FILE *file = count == 4 ? fopen(words[2], "rb") : NULL;
    if (!file) {
        fprintf(stderr, "usage: library PROCESSOR FILE CALLS\n");
        return 2;
    }
    size_t size = fread(input, 1, sizeof input, file);
    fclose(file);
    gcnc_options options = {.processor = words[1], .threads = 1};
    long calls = strtol(words[3], NULL, 10);
    if (!compile(input, size, &options, WARM_UP))
        return 1;
    long warm = peak_kilobytes();
    clock_t start = clock();
    if (!compile(input, size, &options, calls))
        return 1;
    printf("%.0f microseconds a call; peak memory %ld KB after %d calls and %ld KB after %ld more\n",
           1e6 * (double)(clock() - start) / CLOCKS_PER_SEC / (double)calls, warm, WARM_UP, peak_kilobytes(), calls);
    return 0;
}
