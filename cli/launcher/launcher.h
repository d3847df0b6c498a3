/* The kinds of job that the launcher does itself, or changes. */
#pragma once

#include "jobs.h"

/* compile.c: clang's front end, and then gcnc. */
bool is_gpu_front_end(Job job);
bool makes_code(Job job, const Plan *plan);
int compile_for_gpu(Job job, const Plan *plan);

/* For a job whose bitcode is linked, and so optimised, later. */
Job without_optimiser(Job job);

/* diagnostics.c: what clang's flags ask to hear of the code. */
typedef struct {
    char *text;
    bool has_failed;
} Verdict;

void name_ignored_options(Job job);
Verdict judge_result(Job job, const gcnc_result *result);

/* link.c: gcnc in the place of lld. */
bool is_gpu_link(Job job);
bool links_only(Job job, const char *object);
int link_for_gpu(Job job);

/* Gives the path of a linker of this name, which is the launcher. In that process, find_linker_call() gives the job
 * that the real linker would have had; in any other, NULL. */
char *pose_as_linker(const char *folder, const char *name, const char *real_linker);
Job find_linker_call(char **words);

/* wrapper.c: the new offload driver. */
bool is_linker_wrapper(Job job);
void unwrap_fat_binaries(Plan *plan, const char *folder);
Job with_own_linker(Job wrapper, const char *folder);

/* bundle.c */
bool only_bundles(Job job);
void write_bundle(Job job);
