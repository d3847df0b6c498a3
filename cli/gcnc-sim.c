/* The command that runs one kernel of a code object on the simulator, with its buffers in files. */
#include "gcnc.h"
#include "gcnc_sim.h"
#include "sim/execute/numbers.h"
#include "support/buffer.h"
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char usage[] =
    "usage: gcnc-sim CODE.hsaco KERNEL --groups X[,Y,Z] --block X[,Y,Z] [OPTION]... [ARGUMENT]...\n"
    "Runs an AMD GPU kernel on the host, and checks it against the hardware's rules.\n"
    "\n"
    "Give one ARGUMENT for each of the kernel's:\n"
    "  buf:IN[:OUT]       a buffer that starts as file IN and is saved to OUT; raw, or .npy\n"
    "  i32:5, f32:1.5     a number: i8 to i64, u8 to u64, f16, bf16, f32 or f64\n"
    "  hex:BYTES          any value, in the order of memory\n"
    "  local:BYTES        a pointer to that much LDS\n"
    "  null               zeros\n"
    "\n"
    "  --groups X[,Y,Z]   work-groups in the grid; the count of values is its dimension\n"
    "  --block X[,Y,Z]    work-items in a work-group\n"
    "  --lds BYTES        dynamic LDS\n"
    "  --stack BYTES      stack of each work-item, if the kernel's is dynamic (16384)\n"
    "  --cooperative      let the kernel use the barrier of the whole grid\n"
    "  --stats FILE       write the counts of waves, instructions and cycles, as JSON\n"
    "  --profile          print where the cycles go\n"
    "  --trace[=WAVE]     print each instruction of one wave of the grid (0), with what it wrote\n"
    "  --no-check[=LIST]  skip all checks, or some of wait, hazard, uninitialised,\n"
    "                     uninitialised-store, race and global-race\n"
    "  --limit COUNT      give up after so many instructions (1000000000)\n"
    "  --threads COUNT    the most to use, which changes no result (one for each processor)\n"
    "  --help, --version  print this, or the version\n"
    "\n"
    "Exit status: 0 if it ran, 1 if it faulted or broke a rule, 2 if it could not be launched.\n";

/* What to save after the launch. */
typedef struct {
    const char *path;
    String header, data; /* only a .npy file has the former */
} Output;

typedef struct {
    Failure failure;
    Arena arena;
    gcnc_sim_device *device;
    gcnc_sim_settings settings;
    gcnc_sim_launch launch;
    const char *statistics_path;
    VECTOR(gcnc_sim_argument) arguments;
    VECTOR(Output) outputs;
} Command;

static Buffer read_file(Command *command, const char *path)
{
    enum { CHUNK = 1 << 16 };
    Buffer contents = {.arena = &command->arena};
    FILE *file = fopen(path, "rb");
    struct stat status;
    if (file && fstat(fileno(file), &status) == 0)
        VECTOR_RESERVE(contents.arena, &contents, MINIMUM((size_t)status.st_size + CHUNK, UINT32_MAX));
    for (size_t got = CHUNK; file && got == CHUNK; contents.count -= (uint32_t)(CHUNK - got))
        got = fread(buffer_extend(&contents, CHUNK), 1, CHUNK, file);
    if (!file || ferror(file))
        fail(&command->failure, 0, "cannot read %s: %s", path, strerror(errno));
    fclose(file);
    return contents;
}

static void write_file(Command *command, const char *path, String header, String data)
{
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(header.bytes, 1, header.length, file) != header.length ||
        fwrite(data.bytes, 1, data.length, file) != data.length || fclose(file))
        fail(&command->failure, 0, "cannot write %s: %s", path, strerror(errno));
}

/* Reads up to one of the characters in `stops`, or the end, and moves past it. */
static uint64_t parse_count(Command *command, const char **text, const char *stops, uint64_t most)
{
    char *end;
    errno = 0;
    uint64_t value = strtoull(*text, &end, string_starts_with(string_of(*text), STRING("0x")) ? 16 : 10);
    if (**text < '0' || **text > '9' || errno || value > most || !strchr(stops, *end))
        fail(&command->failure, 0, "'%s' is not a number from 0 to %" PRIu64, *text, most);
    *text = end + (*end != 0);
    return value;
}

static uint32_t parse_sizes(Command *command, const char *text, uint32_t sizes[3])
{
    uint32_t count = 0;
    for (sizes[0] = sizes[1] = sizes[2] = 1; *text && count < 3; count++)
        sizes[count] = (uint32_t)parse_count(command, &text, count < 2 ? "," : "", UINT32_MAX);
    return count;
}

static uint32_t parse_checks(Command *command, const char *list)
{
    uint32_t checks;
    if (gcnc_sim_parse_checks(list, &checks))
        return checks;
    fail(&command->failure, 0, "there is no check called '%s'", list);
}

static gcnc_sim_argument value_argument(Command *command, const void *bytes, size_t size)
{
    return (gcnc_sim_argument){.bytes = arena_copy(&command->arena, bytes, size), .size = size};
}

static bool is_npy(const char *path)
{
    return strlen(path) >= 4 && strcmp(path + strlen(path) - 4, ".npy") == 0;
}

static size_t npy_header_size(Command *command, const char *path, String contents)
{
    const uint8_t *bytes = (const uint8_t *)contents.bytes;
    if (contents.length >= 12 && string_starts_with(contents, STRING("\x93NUMPY"))) {
        size_t size =
            bytes[8] + 256u * bytes[9] + (bytes[6] == 1 ? 10 : 12 + 65536 * (bytes[10] + (size_t)256 * bytes[11]));
        if (size <= contents.length)
            return size;
    }
    fail(&command->failure, 0, "%s is not a .npy file", path);
}

static gcnc_sim_argument parse_buffer(Command *command, char *paths)
{
    const char *input = strsep(&paths, ":"), *output = paths;
    Buffer contents = read_file(command, input);
    size_t header = is_npy(input) ? npy_header_size(command, input, buffer_contents(&contents)) : 0;
    if (output && is_npy(output) && !header)
        fail(&command->failure, 0, "%s needs the type and shape of a .npy input", output);
    size_t size = contents.count - header;
    char name[32];
    snprintf(name, sizeof name, "argument %u", command->arguments.count);
    char *data = gcnc_sim_allocate(command->device, size, name);
    if (!data)
        fail(&command->failure, 0, "out of memory");
    memcpy(data, contents.items + header, size);
    if (output)
        VECTOR_PUSH(&command->arena, &command->outputs,
                    {output, {contents.items, is_npy(output) ? header : 0}, {data, size}});
    return value_argument(command, &data, sizeof data);
}

static gcnc_sim_argument parse_bytes(Command *command, const char *digits)
{
    size_t length = strlen(digits);
    if (length % 2 || strspn(digits, "0123456789abcdefABCDEF") != length)
        fail(&command->failure, 0, "'%s' is not pairs of hexadecimal digits", digits);
    uint8_t *bytes = NEW_ARRAY(&command->arena, uint8_t, length / 2);
    for (size_t i = 0; i < length / 2; i++)
        bytes[i] = (uint8_t)strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    return value_argument(command, bytes, length / 2);
}

static uint64_t parse_number(Command *command, NumberType type, const char *text)
{
    if (type.kind == NUMBER_FLOAT) {
        char *end;
        double value = strtod(text, &end);
        if (end == text || *end)
            fail(&command->failure, 0, "'%s' is not a number", text);
        return encode_float(type, value, ROUND_NEAREST, false);
    }
    bool is_negative = type.kind == NUMBER_SIGNED && *text == '-';
    text += is_negative;
    uint64_t magnitude = parse_count(command, &text, "", is_negative ? sign_bit_of(type) : low_mask(type.bits));
    return is_negative ? -magnitude : magnitude;
}

static gcnc_sim_argument parse_argument(Command *command, char *text)
{
    const char *kind = strsep(&text, ":"), *value = text;
    if (!value && strcmp(kind, "null") == 0)
        return (gcnc_sim_argument){0};
    if (value && strcmp(kind, "buf") == 0)
        return parse_buffer(command, text);
    if (value && strcmp(kind, "hex") == 0)
        return parse_bytes(command, value);
    if (value && strcmp(kind, "local") == 0)
        return (gcnc_sim_argument){.is_lds = true, .size = parse_count(command, &value, "", UINT32_MAX)};
    NumberType type = type_named(string_of(kind));
    if (!value || !is_power_of_two(type.bits) || type.bits < 8 || type.bits > 64)
        fail(&command->failure, 0, "'%s' is no kind of argument; see --help", kind);
    uint64_t bits = parse_number(command, type, value);
    return value_argument(command, &bits, type.bits / 8u);
}

static void parse_options(Command *command, int count, char **words)
{
    static const struct option options[] = {
        {"groups", required_argument, NULL, 'g'},   {"block", required_argument, NULL, 'b'},
        {"lds", required_argument, NULL, 'l'},      {"stack", required_argument, NULL, 'k'},
        {"stats", required_argument, NULL, 's'},    {"trace", optional_argument, NULL, 't'},
        {"no-check", optional_argument, NULL, 'n'}, {"limit", required_argument, NULL, 'm'},
        {"threads", required_argument, NULL, 'j'},  {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},        {"cooperative", no_argument, NULL, 'c'},
        {"profile", no_argument, NULL, 'p'},        {0}};
    gcnc_sim_launch *launch = &command->launch;
    gcnc_sim_settings *settings = &command->settings;
    uint32_t block_dimensions = 0;
    for (int option; (option = getopt_long(count, words, "", options, NULL)) != -1;) {
        const char *value = optarg;
        switch (option) {
        case 'g': launch->dimensions = parse_sizes(command, value, launch->groups); break;
        case 'b': block_dimensions = parse_sizes(command, value, launch->block); break;
        case 'l': launch->dynamic_lds_bytes = (uint32_t)parse_count(command, &value, "", UINT32_MAX); break;
        case 'k': settings->stack_bytes = (uint32_t)parse_count(command, &value, "", UINT32_MAX); break;
        case 'j': settings->threads = (uint32_t)parse_count(command, &value, "", UINT32_MAX); break;
        case 'm': settings->instruction_limit = parse_count(command, &value, "", UINT64_MAX); break;
        case 'n': settings->skipped_checks |= parse_checks(command, value ? value : "all"); break;
        case 'c': launch->is_cooperative = true; break;
        case 'p': launch->is_profiled = true; break;
        case 's':
            command->statistics_path = value;
            settings->counts_cycles = true;
            break;
        case 't':
            launch->is_traced = true;
            launch->traced_wave = value ? parse_count(command, &value, "", UINT64_MAX) : 0;
            break;
        case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
        case 'v': puts("gcnc-sim " GCNC_VERSION); exit(EXIT_SUCCESS);
        default: exit(GCNC_SIM_REFUSED);
        }
    }
    if (count - optind < 2 || !launch->dimensions || !block_dimensions)
        fail(&command->failure, 0, "give a code object, a kernel, --groups and --block; see --help");
    for (uint32_t axis = launch->dimensions; axis < 3; axis++)
        if (launch->block[axis] != 1)
            fail(&command->failure, 0, "--block has more dimensions than --groups");
}

static void save_results(Command *command, const gcnc_sim_statistics *statistics)
{
    FOR_EACH (output, &command->outputs)
        write_file(command, output->path, output->header, output->data);
    Buffer text = {.arena = &command->arena};
    buffer_format(&text,
                  "{\"waves\": %" PRIu64 ", \"instructions\": %" PRIu64 ", \"cycles\": %" PRIu64
                  ", \"warnings\": %" PRIu64 "}\n",
                  statistics->waves, statistics->instructions, statistics->cycles, statistics->warnings);
    if (command->statistics_path)
        write_file(command, command->statistics_path, STRING(""), buffer_contents(&text));
}

static const gcnc_sim_kernel *find_kernel(Command *command, const gcnc_sim_module *module, const char *name)
{
    const gcnc_sim_kernel *kernel = gcnc_sim_find_kernel(module, name), *first = gcnc_sim_kernel_at(module, 0);
    if (!first)
        fail(&command->failure, 0, "the code object has no kernels");
    if (!kernel)
        fail(&command->failure, 0, "the code object has no kernel '%s'; it has '%s', for one", name, first->name);
    return kernel;
}

/* Prints the messages of a step, and tells whether the next may follow. */
static bool has_succeeded(const Command *command, gcnc_sim_status status)
{
    fflush(stdout);
    fputs(gcnc_sim_messages(command->device), stderr);
    return status == GCNC_SIM_DONE;
}

static gcnc_sim_status load_and_launch(Command *command, Buffer code, const char *kernel)
{
    gcnc_sim_module *module;
    gcnc_sim_statistics statistics;
    gcnc_sim_status status = gcnc_sim_load(command->device, code.items, code.count, &module);
    if (!has_succeeded(command, status))
        return status;
    command->launch.kernel = find_kernel(command, module, kernel);
    command->launch.arguments = command->arguments.items;
    command->launch.argument_count = command->arguments.count;
    status = gcnc_sim_run(command->device, &command->launch, &statistics);
    if (has_succeeded(command, status))
        save_results(command, &statistics);
    return status;
}

static gcnc_sim_status run(Command *command, int count, char **words)
{
    if (setjmp(command->failure.escape)) {
        fprintf(stderr, "gcnc-sim: error: %s\n", command->failure.message);
        return GCNC_SIM_REFUSED;
    }
    if (!command->device)
        fail(&command->failure, 0, "out of memory");
    parse_options(command, count, words);
    gcnc_sim_configure(command->device, &command->settings);
    Buffer code = read_file(command, words[optind]);
    for (int i = optind + 2; i < count; i++)
        VECTOR_PUSH(&command->arena, &command->arguments, parse_argument(command, words[i]));
    return load_and_launch(command, code, words[optind + 1]);
}

int main(int count, char **words)
{
    Command command = {.arena.failure = &command.failure, .device = gcnc_sim_create()};
    gcnc_sim_status status = run(&command, count, words);
    gcnc_sim_destroy(command.device);
    arena_destroy(&command.arena);
    return (int)status;
}
