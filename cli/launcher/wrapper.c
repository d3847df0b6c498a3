/* The new offload driver leaves the GPU's code to clang-linker-wrapper, which runs clang, which runs lld.
 *
 * For one file of HIP, the wrapper's job is rewritten as the old driver's jobs, and never runs. At link time it does
 * run, since it knows how to find GPU code in objects and archives; its clang is then told that the launcher is lld. */
#define _GNU_SOURCE
#include "launcher.h"
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool is_linker_wrapper(Job job)
{
    return runs_program(job, "clang-linker-wrapper");
}

/* An image is described as --image=file=a.bc,triple=amdgcn-amd-amdhsa,arch=gfx942,kind=hip. */
static char *image_field(const char *image, const char *key, const char *next_key)
{
    const char *start = strstr(image, key), *end = start ? strstr(start, next_key) : NULL;
    return end ? format_text("%.*s", (int)(end - start - (ptrdiff_t)strlen(key)), start + strlen(key)) : NULL;
}

static bool packs_only_hip(Job packager)
{
    for (char **word = packager; *word; word++)
        if (starts_with(*word, "--image=") &&
            (!image_field(*word, "=file=", ",triple=amd") || !image_field(*word, ",arch=gfx", ",kind=hip")))
            return false;
    return joined_value(packager, "--image=");
}

static Job *find_packager(const Plan *plan, Job wrapper)
{
    for (Job *job = plan->jobs; job < plan->jobs + plan->count; job++)
        if (joined_value(*job, "--image=") && value_of(*job, "-o") &&
            strcmp(value_of(*job, "-o"), wrapper[count_words(wrapper) - 1]) == 0)
            return packs_only_hip(*job) ? job : NULL;
    return NULL;
}

static Job make_job(char *const *words)
{
    size_t size = (count_words((Job)words) + 1) * sizeof *words;
    return memcpy(allocate(size, 1), words, size);
}

/* Adds a link for each image, and a bundle of them all. */
static void add_old_jobs(Plan *plan, Job packager, Job wrapper, const char *folder)
{
    char *targets = "-targets=host-x86_64-unknown-linux-gnu";
    Job bundler = make_job(
        (char *[]){joined_value(wrapper, "--linker-path="), "-type=o", "-bundle-align=4096", "-input=/dev/null", NULL});
    for (char **word = packager; *word; word++) {
        if (!starts_with(*word, "--image="))
            continue;
        char *code = format_text("%s/%zu.hsaco", folder, plan->count);
        plan->jobs[plan->count++] = make_job((char *[]){"ld.lld", "-m", "elf64_amdgpu", "-shared", "-o", code,
                                                        image_field(*word, "=file=", ",triple="), NULL});
        targets = format_text("%s,hipv4-amdgcn-amd-amdhsa--%s", targets, image_field(*word, ",arch=", ",kind="));
        bundler = append_word(bundler, format_text("-input=%s", code));
    }
    bundler = append_word(insert_word(bundler, 2, targets), format_text("-output=%s", value_of(wrapper, "-o")));
    plan->jobs[plan->count++] = find_word(wrapper, "--compress") ? append_word(bundler, "-compress") : bundler;
}

void unwrap_fat_binaries(Plan *plan, const char *folder)
{
    size_t room = plan->count;
    for (size_t i = 0; i < plan->count; i++)
        room += count_words(plan->jobs[i]);
    Plan rewritten = {allocate(room + 1, sizeof(Job)), 0, plan->remarks};
    for (Job *job = plan->jobs; job < plan->jobs + plan->count; job++) {
        bool only_packs = is_linker_wrapper(*job) && find_word(*job, "--emit-fatbin-only") &&
                          joined_value(*job, "--linker-path=") && !joined_value(*job, "--device-linker=");
        Job *packager = only_packs ? find_packager(plan, *job) : NULL;
        if (packager) {
            add_old_jobs(&rewritten, *packager, *job, folder);
            **packager = NULL;
        } else {
            rewritten.jobs[rewritten.count++] = *job;
        }
    }
    *plan = rewritten;
}

/* Before LLVM 20, the wrapper makes the code itself, and nothing can take its place. */
static bool leaves_code_to_linker(Job wrapper)
{
    Input help;
    return run((char *[]){wrapper[0], "--help", NULL}, STDOUT_FILENO, &help) == 0 &&
           strstr(help.bytes, "--device-compiler");
}

Job with_own_linker(Job wrapper, const char *folder)
{
    if (!leaves_code_to_linker(wrapper)) {
        fputs(
            "gcnc-clang: warning: LLVM links and compiles the GPU code instead of gcnc: this needs clang 20 or later\n",
            stderr);
        return wrapper;
    }
    char *neighbour = format_text("%.*sld.lld", (int)(basename(wrapper[0]) - wrapper[0]), wrapper[0]);
    char *linker = pose_as_linker(folder, "ld.lld", access(neighbour, X_OK) == 0 ? neighbour : "ld.lld");
    return insert_word(wrapper, 0, format_text("--device-compiler=amdgcn-amd-amdhsa=--ld-path=%s", linker));
}
