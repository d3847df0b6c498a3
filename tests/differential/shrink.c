/* Makes a failing program smaller, by edits of its text.
 *
 * An edit may well make the program invalid or undefined. The reader and the interpreter then say so, and the edit is
 * undone like any other that loses the finding. After each edit, what has become unused is swept away. */
#define _GNU_SOURCE
#include "differential.h"
#include <stdio.h>

typedef VECTOR(const char *) Lines; /* a deleted one is empty */

typedef struct {
    Checker *checker;
    Finding *finding;
    Arena *arena, trial;
    Lines lines, edited;
    bool has_shrunk;
    bool sweeps_values, sweeps_blocks; /* unless the finding needs one that is idle */
} Shrinker;

static bool is_in_name(char character)
{
    return (character >= 'a' && character <= 'z') || (character >= '0' && character <= '9');
}

/* With its sigil. */
static String name_at(const char *at)
{
    size_t length = 1;
    while (is_in_name(at[length]))
        length++;
    return (String){at, length};
}

static const char *find_name(const char *line, String name)
{
    for (; (line = memmem(line, strlen(line), name.bytes, name.length)); line++)
        if (!is_in_name(line[name.length]))
            return line;
    return NULL;
}

static String defined_name(const char *line)
{
    return strncmp(line, "  %", 3) != 0 ? (String){0} : name_at(line + 2);
}

static const char *splice(Shrinker *shrinker, const char *line, const char *start, const char *end, String replacement)
{
    Buffer text = {.arena = &shrinker->trial};
    buffer_format(&text, "%.*s%.*s%s", (int)(start - line), line, STRING_ARGUMENT(replacement), end);
    return buffer_terminate(&text);
}

static void rename_uses(Shrinker *shrinker, String name, String replacement)
{
    FOR_EACH (line, &shrinker->edited)
        for (const char *use; (use = find_name(*line, name));)
            *line = splice(shrinker, *line, use, use + name.length, replacement);
}

/* As branches name the block that this line starts. */
static String label_name(Shrinker *shrinker, const char *line)
{
    return name_at(splice(shrinker, line, line, line, STRING("%")));
}

static void count_names(Shrinker *shrinker, StringMap *counts, const char *line, int step)
{
    for (; (line = strpbrk(line, "%@")); line++)
        *string_map_slot(&shrinker->trial, counts, name_at(line)) += (uint32_t)step;
}

static bool has_effect(const char *line)
{
    return strstr(line, "atomicrmw") || strstr(line, "cmpxchg") || strstr(line, "%slab, i32 %item");
}

static void sweep_values(Shrinker *shrinker)
{
    StringMap counts = {0};
    FOR_EACH (line, &shrinker->edited)
        count_names(shrinker, &counts, *line, 1);
    for (uint32_t i = shrinker->edited.count; i--;) {
        const char **line = &shrinker->edited.items[i];
        String name = defined_name(*line);
        if (name.length && string_map_get(&counts, name) == 1 && !has_effect(*line)) {
            count_names(shrinker, &counts, *line, -1);
            *line = "";
        }
    }
}

/* Takes the value for a block out of the phis after a label, or out of all if that is NULL. */
static void drop_incoming(Shrinker *shrinker, String from, const String *to)
{
    bool is_there = !to;
    FOR_EACH (line, &shrinker->edited) {
        if (to && **line == 'b')
            is_there = string_equal(label_name(shrinker, *line), *to);
        const char *use = is_there && strstr(*line, " = phi ") ? find_name(*line, from) : NULL;
        if (!use)
            continue;
        const char *start = use, *end = strchr(use, ']') + 1;
        while (*start != '[')
            start--;
        *line = splice(shrinker, *line, start - (start[-2] == ',' ? 2 : 1), end + (start[-2] != ',' && *end == ','),
                       STRING(""));
    }
}

static uint32_t end_of_block(const Lines *lines, uint32_t start)
{
    do
        start++;
    while (lines->items[start][0] != 'b' && lines->items[start][0] != '}');
    return start;
}

static uint32_t previous_line(const Lines *lines, uint32_t index)
{
    while (!lines->items[--index][0]) {
    }
    return index;
}

static uint32_t start_of_block(const Lines *lines, uint32_t index)
{
    while (lines->items[index][0] != 'b')
        index--;
    return index;
}

static uint32_t count_branches(const Lines *lines, String label)
{
    uint32_t count = 0;
    FOR_EACH (line, lines)
        count += strstr(*line, "label ") && find_name(*line, label);
    return count;
}

/* Drops blocks that no other leads to, and joins a block to the one before if only that leads to it. */
static void sweep_blocks(Shrinker *shrinker)
{
    Lines *lines = &shrinker->edited;
    for (uint32_t i = 1; i < lines->count; i++) {
        uint32_t previous = lines->items[i][0] == 'b' ? previous_line(lines, i) : 0;
        if (lines->items[previous][0] != ' ')
            continue;
        String label = label_name(shrinker, lines->items[i]);
        uint32_t branches = count_branches(lines, label), end = end_of_block(lines, i);
        bool has_phi = false;
        for (uint32_t j = i; j < end; j++)
            has_phi |= strstr(lines->items[j], " = phi ") != NULL;
        if (branches == count_branches(&(Lines){lines->items + i, end - i, 0}, label)) {
            while (end > i)
                lines->items[--end] = "";
            drop_incoming(shrinker, label, NULL);
        } else if (branches == 1 && !has_phi && strstr(lines->items[previous], "br label") &&
                   find_name(lines->items[previous], label)) {
            lines->items[previous] = lines->items[i] = "";
            rename_uses(shrinker, label, label_name(shrinker, lines->items[start_of_block(lines, previous)]));
        }
    }
}

static void start_edit(Shrinker *shrinker)
{
    arena_reset(&shrinker->trial);
    shrinker->edited = shrinker->lines;
    shrinker->edited.items =
        arena_copy(&shrinker->trial, shrinker->lines.items, shrinker->lines.count * sizeof(char *));
}

static char *join_lines(const Lines *lines, Arena *arena)
{
    Buffer text = {.arena = arena};
    FOR_EACH (line, lines) {
        buffer_text(&text, *line);
        buffer_character(&text, '\n');
    }
    buffer_terminate(&text);
    return text.items;
}

static Lines split_lines(const char *text, Arena *arena)
{
    Lines lines = {0};
    for (char *rest = arena_copy(arena, text, strlen(text) + 1); rest;)
        VECTOR_PUSH(arena, &lines, strsep(&rest, "\n"));
    lines.count--;
    return lines;
}

/* Keeps the edit if the finding stays. Lines keep their numbers. */
static bool try_edit(Shrinker *shrinker)
{
    if (shrinker->sweeps_blocks)
        sweep_blocks(shrinker);
    if (shrinker->sweeps_values)
        sweep_values(shrinker);
    char *text = join_lines(&shrinker->edited, &shrinker->trial);
    Finding finding = check_program(shrinker->checker, text);
    if (!is_same_finding(&finding, shrinker->finding))
        return false;
    *shrinker->finding = finding;
    shrinker->lines = split_lines(text, shrinker->arena);
    return shrinker->has_shrunk = true;
}

static void try_sweeping(Shrinker *shrinker, bool *sweeps)
{
    start_edit(shrinker);
    *sweeps = true;
    *sweeps = try_edit(shrinker);
}

static bool is_statement(const char *line)
{
    return !strncmp(line, "  store", 7) || !strncmp(line, "  call", 6) ||
           (defined_name(line).length && has_effect(line));
}

static void try_replacing(Shrinker *shrinker, uint32_t index, String replacement)
{
    String name = defined_name(shrinker->lines.items[index]);
    if (!name.length)
        return;
    start_edit(shrinker);
    shrinker->edited.items[index] = "";
    rename_uses(shrinker, name, replacement);
    try_edit(shrinker);
}

/* Runs of statements, from long ones down to single ones. */
static void delete_statements(Shrinker *shrinker)
{
    for (uint32_t length = shrinker->lines.count / 2; length; length /= 3 - (length < 3)) {
        for (uint32_t start = 0; start < shrinker->lines.count; start += length) {
            bool is_changed = false;
            start_edit(shrinker);
            for (uint32_t i = start; i < MINIMUM(start + length, shrinker->lines.count); i++) {
                const char *line = shrinker->lines.items[i];
                if (!is_statement(line))
                    continue;
                shrinker->edited.items[i] = "";
                if (defined_name(line).length)
                    rename_uses(shrinker, defined_name(line), STRING("zeroinitializer"));
                is_changed = true;
            }
            if (is_changed)
                try_edit(shrinker);
        }
    }
}

/* Has a branch or a switch always go to one of its targets. */
static void straighten(Shrinker *shrinker, uint32_t index)
{
    const char *line = shrinker->lines.items[index];
    if (strncmp(line, "  br i1", 7) != 0 && strncmp(line, "  switch", 8) != 0)
        return;
    for (const char *kept = line; (kept = strstr(kept + 1, "%b"));) {
        start_edit(shrinker);
        String from = label_name(shrinker, shrinker->lines.items[start_of_block(&shrinker->lines, index)]);
        for (const char *other = line; (other = strstr(other + 1, "%b"));) {
            String target = name_at(other);
            if (!string_equal(target, name_at(kept)))
                drop_incoming(shrinker, from, &target);
        }
        const char *jump = "  br label ";
        shrinker->edited.items[index] = splice(shrinker, jump, jump + strlen(jump), "", name_at(kept));
        if (try_edit(shrinker))
            return;
    }
}

static const char *type_comment(const char *line)
{
    const char *comment = defined_name(line).length ? strrchr(line, ';') : NULL;
    return comment ? comment : "";
}

/* By one of its operands, by a value shortly before it, or by zero. */
static void replace_value_on(Shrinker *shrinker, uint32_t index)
{
    const char *line = shrinker->lines.items[index], *type = type_comment(line);
    if (!*type || line[3] == 'k')
        return;
    try_replacing(shrinker, index, STRING("zeroinitializer"));
    if (line[3] != 'v')
        return;
    if (!strcmp(type, "; i32"))
        try_replacing(shrinker, index, STRING("%item"));
    if (!strcmp(type, "; i1"))
        try_replacing(shrinker, index, STRING("true"));
    if (!strcmp(type, "; ptr addrspace(1)"))
        try_replacing(shrinker, index, STRING("%slab"));
    for (const char *use = line + 3; (use = strstr(use + 1, "%v"));)
        if (!string_equal(name_at(use), defined_name(line)))
            try_replacing(shrinker, index, name_at(use));
    for (uint32_t i = index, tries = 0; i-- && tries < 2;) {
        const char *earlier = shrinker->lines.items[i];
        if (!strcmp(type_comment(earlier), type) && earlier[3] == 'v') {
            try_replacing(shrinker, index, defined_name(earlier));
            tries++;
        }
    }
}

/* A variable, or a function with its body. */
static void delete_definition(Shrinker *shrinker, uint32_t index)
{
    const char *line = shrinker->lines.items[index];
    if (*line != '@' && (*line != 'd' || strstr(line, "@test")))
        return;
    start_edit(shrinker);
    bool has_more_lines = line[strlen(line) - 1] == '{';
    for (shrinker->edited.items[index] = ""; has_more_lines; shrinker->edited.items[index] = "")
        has_more_lines = shrinker->edited.items[++index][0] != '}';
    try_edit(shrinker);
}

/* Without empty lines, and the gaps that flags left. */
static String tidy(const char *text, Arena *arena)
{
    Buffer result = {.arena = arena};
    for (const char *at = text; *at; at++)
        if (at == text || at[0] != at[-1] || (*at != '\n' && (*at != ' ' || at[-2] == '\n')))
            buffer_character(&result, *at);
    return string_of(buffer_terminate(&result));
}

String shrink(Checker *checker, String program, Finding *finding, Arena *arena)
{
    Shrinker shrinker = {.checker = checker,
                         .finding = finding,
                         .arena = arena,
                         .trial = {.failure = arena->failure},
                         .lines = split_lines(program.bytes, arena)};
    void (*const edits[])(Shrinker *, uint32_t) = {straighten, replace_value_on, delete_definition};
    do {
        shrinker.sweeps_blocks = false;
        try_sweeping(&shrinker, &shrinker.sweeps_values);
        try_sweeping(&shrinker, &shrinker.sweeps_blocks);
        shrinker.has_shrunk = false;
        delete_statements(&shrinker);
        for (size_t edit = 0; edit < COUNT_OF(edits); edit++)
            for (uint32_t i = shrinker.lines.count; i--;)
                edits[edit](&shrinker, i);
    } while (shrinker.has_shrunk);
    arena_destroy(&shrinker.trial);
    return tidy(join_lines(&shrinker.lines, arena), arena);
}
