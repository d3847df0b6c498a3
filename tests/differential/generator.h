/* The generator's state.
 *
 * Each definition stands on one line that ends in its type, for the shrinker. The letter of its name says what may
 * take its place: for %v any value, for %a only zero, and for %k nothing, because it keeps work-items apart. */
#pragma once

#include "differential.h"

typedef const char *Text;

typedef struct {
    Text name;
    Type type;
    bool is_used;
} Entry;

enum { MOST_PHIS = 6, MOST_PARAMETERS = 40, PAD_BYTES = 64, MOST_HELPERS = 4 };

/* A block whose phis gain a value for each edge that is made to it. */
typedef struct {
    unsigned label, edge_count, phi_count;
    Entry phis[MOST_PHIS];
    Buffer *lines[MOST_PHIS];
} Join;

typedef struct Loop {
    Join *next, *exit;
    Text fuel;                 /* from 0 to 4 */
    uint32_t dominating_count; /* of the pool's values, those that come before every way to the next turn or out */
    struct Loop *outer;
} Loop;

typedef struct {
    Text results; /* their type, which is a struct if there are two */
    Type result_types[2], parameter_types[MOST_PARAMETERS];
    unsigned result_count, parameter_count;
    bool crosses_lanes;
} Helper;

typedef struct {
    uint64_t state;
    Arena *arena;
    const Setting *setting;
    unsigned ingredients, uniform_percent, largest_work_group;
    Type palette[8];
    unsigned palette_size;
    VECTOR(Buffer *) lines;
    Helper helpers[MOST_HELPERS];
    unsigned helper_count;
    uint32_t next_name, result_offset, shared_offset;

    /* Of the function being made. */
    VECTOR(Entry)
    pool;           /* the values that dominate. A pointer leads to PAD_BYTES of the work-item's own, aligned to 16. */
    Helper *helper; /* NULL in the kernel */
    Loop *loop;
    unsigned label, depth;
    int budget;
    bool may_cross_lanes, has_returned;
} Generator;

/* random.c */

uint64_t next_random(uint64_t *state);
Bits random_integer(uint64_t *state, unsigned width);
uint64_t random_float(uint64_t *state, Type type);

static inline unsigned below(Generator *generator, unsigned limit)
{
    return (unsigned)(next_random(&generator->state) % limit);
}

static inline bool chance(Generator *generator, unsigned percent)
{
    return below(generator, 100) < percent;
}

/* The comma operator turns a string into a pointer. */
#define TYPE_OF_FIRST(first, ...) __typeof__((void)0, first)
#define LIST_OF(...) ((TYPE_OF_FIRST(__VA_ARGS__, 0)[]){__VA_ARGS__})
#define ONE_OF(generator, ...) (LIST_OF(__VA_ARGS__)[below(generator, COUNT_OF(LIST_OF(__VA_ARGS__)))])

static inline bool has(const Generator *generator, unsigned ingredients)
{
    return (generator->ingredients & ingredients) == ingredients;
}

static inline bool are_all_lanes_active(const Generator *generator)
{
    return !generator->depth && !generator->helper && !generator->has_returned &&
           generator->setting->items == MOST_ITEMS;
}

/* values.c. C leaves the order of arguments open, so no call may have two that draw random numbers. */

Text format(Generator *generator, const char *pattern, ...) PRINTF_LIKE(2);
Text spell(Generator *generator, Type type);
Buffer *add_line(Generator *generator, const char *pattern, ...) PRINTF_LIKE(2);

/* Gives the new name. */
Text define_as(Generator *generator, char letter, Text type, const char *pattern, ...) PRINTF_LIKE(4);
#define DEFINE(generator, type, ...) define_as(generator, 'v', spell(generator, type), __VA_ARGS__)
#define DEFINE_ADDRESS(generator, type, ...) define_as(generator, 'a', spell(generator, type), __VA_ARGS__)

Text offer(Generator *generator, Type type, Text name);

Type random_type(Generator *generator);
Text integer_text(Generator *generator, Type type, Bits bits); /* in every lane */
Text random_constant(Generator *generator, Type type);
Text pick_variable(Generator *generator, Type type);
Text pick(Generator *generator, Type type); /* sometimes a constant */
Text pick_index(Generator *generator, unsigned limit);
Entry pick_pointer(Generator *generator);
Text make_private_pad(Generator *generator);
Text make_lds_pad(Generator *generator, unsigned number); /* below 4 */

/* The element at an index below 64. Often the way there leads outside the object, or wraps around, and comes back. */
Text index_into(Generator *generator, Entry base, unsigned stride, Text index);

Text load_input(Generator *generator, Type type, Text qualifier);
Text convert(Generator *generator, Entry from, Type to);
void store_result(Generator *generator, Entry entry);

/* Whether memory can hold it with no bits of padding. */
static inline bool is_storable(Type type)
{
    return element_bits(type) % 8 == 0 && (!vector_lanes(type) || is_power_of_two(element_bits(type)));
}

/* operations.c */

void make_arithmetic(Generator *generator);
Text make_comparison(Generator *generator, unsigned lanes);
void make_conversion(Generator *generator);
void make_vector_operation(Generator *generator);
void make_lane_operation(Generator *generator);

/* products.c */

void make_dot_product(Generator *generator);
void make_matrix_loop(Generator *generator);

/* accesses.c */

void make_access(Generator *generator);
void store_anywhere(Generator *generator, Entry value);
void make_neighbours(Generator *generator);
void make_pointer(Generator *generator);
void make_shared_access(Generator *generator);
void make_handover(Generator *generator);
