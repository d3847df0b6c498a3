/* Checks random programs, or given ones, and shrinks those that fail. */
#include "differential.h"
#include "gcnc_sim.h"
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char usage[] = "usage: differential [OPTION...] [PROGRAM.ll...]\n"
                            "  --seed N        the first seed (1)\n"
                            "  --count N       how many programs to make (1000)\n"
                            "  --target NAME   one processor, instead of each in turn\n"
                            "  --without LIST  leaves out some of: " INGREDIENT_NAMES "\n"
                            "  --optimize      compiles with gcnc's optimiser\n"
                            "  --llc           checks llc-22's code instead, and with that the interpreter\n"
                            "  --shrink N      shrinks and saves the first N findings of each kind (1)\n"
                            "  --folder PATH   where they are saved (build/findings)\n"
                            "  --print         only prints the programs\n";

static const char *const targets[] = {
    "gfx1100 +wavefrontsize32", "gfx942 +wavefrontsize64",  "gfx600 +wavefrontsize64",
    "gfx700 +wavefrontsize64",  "gfx803 +wavefrontsize64",  "gfx900 +wavefrontsize64",
    "gfx906 +wavefrontsize64",  "gfx908 +wavefrontsize64",  "gfx90a +wavefrontsize64",
    "gfx950 +wavefrontsize64",  "gfx1010 +wavefrontsize32", "gfx1030 +wavefrontsize32",
    "gfx1030 +wavefrontsize64", "gfx1100 +wavefrontsize64", "gfx1151 +wavefrontsize32",
    "gfx1201 +wavefrontsize32", "gfx1201 +wavefrontsize64", "gfx1250 +wavefrontsize32",
    "gfx1170 +wavefrontsize32", "gfx1172 +wavefrontsize64", "gfx12-5-generic +wavefrontsize32",
};

static const char *const verdict_names[] = {"agree", "discarded", "refused", "crashed", "faulted", "differ"};

typedef struct {
    Finding finding;
    unsigned count;
} Kind;

typedef struct {
    uint64_t seed, count;
    const char *target, *folder;
    unsigned allowed, shrink_limit;
    bool uses_llc, only_prints, optimises;

    Failure failure;
    Arena arena, program_arena;
    Checker *checker;
    VECTOR(Kind) kinds;
    uint64_t verdicts[COUNT_OF(verdict_names)];
} Run;

static unsigned parse_ingredients(Run *run, char *list)
{
    unsigned ingredients = 0;
    for (char *name; (name = strsep(&list, ","));) {
        const char *names = INGREDIENT_NAMES, *found = strstr(names, name);
        if (!found)
            fail(&run->failure, 0, "no ingredient is called %s", name);
        unsigned bit = 1;
        for (; names < found; names++)
            bit <<= *names == ' ';
        ingredients |= bit;
    }
    return ingredients;
}

static void parse_options(Run *run, int count, char **arguments)
{
    static const struct option options[] = {
        {"seed", required_argument, NULL, 's'},   {"count", required_argument, NULL, 'c'},
        {"target", required_argument, NULL, 't'}, {"without", required_argument, NULL, 'w'},
        {"shrink", required_argument, NULL, 'k'}, {"folder", required_argument, NULL, 'f'},
        {"llc", no_argument, NULL, 'l'},          {"optimize", no_argument, NULL, 'o'},
        {"print", no_argument, NULL, 'p'},        {0},
    };
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        switch (option) {
        case 's': run->seed = strtoull(optarg, NULL, 0); break;
        case 'c': run->count = strtoull(optarg, NULL, 0); break;
        case 't': run->target = optarg; break;
        case 'w': run->allowed &= ~parse_ingredients(run, optarg); break;
        case 'k': run->shrink_limit = (unsigned)strtoul(optarg, NULL, 0); break;
        case 'f': run->folder = optarg; break;
        case 'l': run->uses_llc = true; break;
        case 'o': run->optimises = true; break;
        case 'p': run->only_prints = true; break;
        default: fputs(usage, stderr); exit(2);
        }
    }
}

static Kind *find_kind(Run *run, const Finding *finding)
{
    FOR_EACH (kind, &run->kinds)
        if (is_same_finding(&kind->finding, finding))
            return kind;
    VECTOR_PUSH(&run->arena, &run->kinds, (Kind){*finding, 0});
    return &VECTOR_LAST(&run->kinds);
}

static void save_shrunk(Run *run, String program, uint64_t seed, Finding finding)
{
    String small = shrink(run->checker, program, &finding, &run->program_arena);
    Buffer path = {.arena = &run->program_arena};
    buffer_format(&path, "%s/%llu.ll", run->folder, (unsigned long long)seed);
    mkdir(run->folder, 0777);
    FILE *file = fopen(buffer_terminate(&path), "w");
    if (!file || fprintf(file, "%s; %s\n", small.bytes, finding.message) < 0 || fclose(file))
        fail(&run->failure, 0, "cannot write %s", path.items);
    printf("%s (%.*s) %s: %s\n", path.items, (int)strcspn(small.bytes + 2, "\n"), small.bytes + 2,
           verdict_names[finding.verdict], finding.message);
    fflush(stdout);
}

/* The target follows from the seed, so that a seed alone names a program. */
static Setting choose_setting(Run *run, uint64_t seed)
{
    const char *target = NULL;
    for (size_t i = 0; i < COUNT_OF(targets) && !target; i++) {
        const char *candidate = targets[(seed + i) % COUNT_OF(targets)];
        if (!run->target || string_is((String){candidate, strcspn(candidate, " ")}, run->target))
            target = candidate;
    }
    Buffer line = {.arena = &run->program_arena};
    gcnc_sim_processor other;
    if (target)
        buffer_format(&line, "; %s", target);
    else if (gcnc_sim_describe_processor(run->target, &other))
        buffer_format(&line, "; %s +wavefrontsize%u", other.name, other.wave_size);
    buffer_format(&line, " %u", seed % 5 ? MOST_ITEMS : 1 + (unsigned)(hash_mix(seed, 0) % MOST_ITEMS));
    Setting setting;
    if (!read_setting(&setting, buffer_terminate(&line), &run->failure))
        fail(&run->failure, 0, "there is no processor called %s", run->target);
    setting.optimises = run->optimises;
    return setting;
}

static void check_seed(Run *run, uint64_t seed)
{
    arena_reset(&run->program_arena);
    Setting setting = choose_setting(run, seed);
    String program = generate(seed, &setting, run->allowed, &run->program_arena);
    Finding finding = check_program(run->checker, (char *)program.bytes);
    run->verdicts[finding.verdict]++;
    if (run->only_prints)
        printf("%s; %s\n", program.bytes, finding.message);
    else if (finding.verdict != VERDICT_AGREES && find_kind(run, &finding)->count++ < run->shrink_limit &&
             finding.verdict != VERDICT_INVALID)
        save_shrunk(run, program, seed, finding);
}

static void check_file(Run *run, const char *path)
{
    Buffer text = {.arena = &run->arena};
    FILE *file = fopen(path, "r");
    if (!file)
        fail(&run->failure, 0, "cannot read %s", path);
    for (int character; (character = getc(file)) != EOF;)
        buffer_character(&text, (char)character);
    fclose(file);
    buffer_terminate(&text);
    Finding finding = check_program(run->checker, text.items);
    run->verdicts[finding.verdict == VERDICT_INVALID ? VERDICT_REFUSED : finding.verdict]++;
    if (finding.verdict != VERDICT_AGREES)
        printf("%s %s: %s\n", path, verdict_names[finding.verdict], finding.message);
}

static int summarise(const Run *run)
{
    uint64_t failures = 0;
    FOR_EACH (kind, &run->kinds)
        printf("%6u %s: %.160s\n", kind->count, verdict_names[kind->finding.verdict], kind->finding.message);
    for (Verdict verdict = 0; verdict < COUNT_OF(verdict_names) && !run->only_prints; verdict++) {
        printf("%llu %s%s", (unsigned long long)run->verdicts[verdict], verdict_names[verdict],
               verdict == VERDICT_DIFFERS ? "\n" : ", ");
        failures += verdict > VERDICT_INVALID ? run->verdicts[verdict] : 0;
    }
    return failures != 0;
}

int main(int count, char **arguments)
{
    static Run run = {.seed = 1,
                      .count = 1000,
                      .folder = "build/findings",
                      .allowed = ~0u,
                      .shrink_limit = 1,
                      .arena = {.failure = &run.failure},
                      .program_arena = {.failure = &run.failure}};
    if (setjmp(run.failure.escape)) {
        fprintf(stderr, "differential: %s\n", run.failure.message);
        return 2;
    }
    parse_options(&run, count, arguments);
    run.checker = checker_create(run.uses_llc);
    for (int i = optind; i < count; i++)
        check_file(&run, arguments[i]);
    for (uint64_t i = 0; i < run.count && optind == count; i++)
        check_seed(&run, run.seed + i);
    return summarise(&run);
}
