#include "target.h"
#include "runtime.h"
#include "settings.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *members[9];
} generic_processors[] = {
    {"gfx9-generic", {"gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"}},
    {"gfx9-4-generic", {"gfx942", "gfx950"}},
    {"gfx10-1-generic", {"gfx1010", "gfx1011", "gfx1012", "gfx1013"}},
    {"gfx10-3-generic", {"gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"}},
    {"gfx11-generic",
     {"gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153", "gfx1154"}},
    {"gfx11-7-generic", {"gfx1170", "gfx1171", "gfx1172"}},
    {"gfx12-generic", {"gfx1200", "gfx1201"}},
    {"gfx12-5-generic", {"gfx1250", "gfx1251"}},
};

static char chosen[TARGET_SIZE];
static gcnc_sim_processor processor;

static bool names_processor(const char *target, const char *name)
{
    return strcspn(target, ":") == strlen(name) && strncmp(target, name, strlen(name)) == 0;
}

/* A list that ends in NULL, or NULL if the target is not generic. */
static const char *const *members_of(const char *target)
{
    for (size_t i = 0; i < COUNT_OF(generic_processors); i++)
        if (names_processor(target, generic_processors[i].name))
            return generic_processors[i].members;
    return NULL;
}

/* A device is never generic: the first member stands in. */
static bool choose(const char *target)
{
    char name[TARGET_SIZE];
    int length = (int)strcspn(target, ":");
    const char *const *members = members_of(target);
    snprintf(name, sizeof name, "%.*s", length, target);
    if (!gcnc_sim_describe_processor(members ? members[0] : name, &processor))
        return false;
    snprintf(chosen, sizeof chosen, "%s%s", processor.name, target + length);
    return true;
}

void offer_target(const char *target)
{
    if (*chosen)
        return;
    const char *named = getenv(TARGET_VARIABLE);
    if (!choose(named ? named : target) && named)
        end_program("there is no processor called '%s'", named);
}

const char *device_target(void)
{
    offer_target("gfx942");
    return chosen;
}

const gcnc_sim_processor *device_processor(void)
{
    device_target();
    return &processor;
}

/* The name ends in a digit for the minor version, and a hexadecimal one for the stepping. */
Version device_version(void)
{
    char digits[TARGET_SIZE];
    const char *name = device_processor()->name + strlen("gfx");
    snprintf(digits, sizeof digits, "%.*s", (int)strlen(name) - 1, name);
    int number = (int)strtol(digits, NULL, 10);
    return (Version){number / 10, number % 10};
}

static bool features_conflict(const char *target)
{
    static const char *const opposites[][2] = {{":xnack+", ":xnack-"}, {":sramecc+", ":sramecc-"}};
    for (size_t i = 0; i < COUNT_OF(opposites); i++)
        for (int side = 0; side < 2; side++)
            if (strstr(target, opposites[i][side]) && strstr(device_target(), opposites[i][!side]))
                return true;
    return false;
}

static bool covers_device(const char *generic_target)
{
    for (const char *const *member = members_of(generic_target); member && *member; member++)
        if (names_processor(device_target(), *member))
            return true;
    return false;
}

/* Devices have xnack off unless their user asks for it. */
int rank_target(const char *target)
{
    bool is_exact = names_processor(target, device_processor()->name);
    if (features_conflict(target) || !(is_exact || covers_device(target)))
        return 0;
    return 1 + 2 * is_exact + !strstr(target, ":xnack+");
}
