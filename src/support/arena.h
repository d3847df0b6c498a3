/* Memory that is handed out by bumping a pointer and taken back all at once, and arrays that grow in it.
 *
 * Touching a fresh page costs more than compiling an instruction, so an arena keeps its chunks for reuse and asks for
 * huge pages. One of those costs as much as 50 small ones, so the arenas of a thread should share a parent. */
#pragma once

#include "support/failure.h"

typedef struct ArenaChunk ArenaChunk;

/* Starts as {.failure = ...}. Running out of memory fails the job. */
typedef struct Arena {
    char *next, *end;
    ArenaChunk *current, *first;
    Failure *failure;
    struct Arena *parent; /* if there is one, the chunks come from it, and last as long as its contents */
} Arena;

typedef struct {
    char *next;
    ArenaChunk *chunk;
} ArenaMark;

void *arena_allocate_slowly(Arena *arena, size_t size) __attribute__((returns_nonnull));

/* Uninitialised, and aligned to 8 bytes. */
static inline void *arena_allocate(Arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
#ifndef __SANITIZE_ADDRESS__
    if (LIKELY(size < (size_t)(arena->end - arena->next))) {
        arena->next += size;
        return arena->next - size;
    }
#endif
    return arena_allocate_slowly(arena, size);
}

static inline void *arena_allocate_zeros(Arena *arena, size_t size)
{
    return memset(arena_allocate(arena, size), 0, size);
}

#define NEW_ARRAY(arena, Item, count) ((Item *)arena_allocate(arena, sizeof(Item) * (size_t)(count)))
#define NEW_ZEROS(arena, Item, count) ((Item *)arena_allocate_zeros(arena, sizeof(Item) * (size_t)(count)))

void *arena_copy(Arena *arena, const void *bytes, size_t size);

static inline ArenaMark arena_mark(const Arena *arena)
{
    return (ArenaMark){arena->next, arena->current};
}

/* Says that the contents are no longer needed. If they are very large, their pages go back to the system. */
void discard_memory(void *bytes, size_t size);

/* Takes back everything allocated since the mark. */
void arena_release(Arena *arena, ArenaMark mark);
void arena_reset(Arena *arena);
void arena_destroy(Arena *arena);

/* A growing array, empty when zeroed. Growth moves the items. */
#define VECTOR(Item)              \
    struct {                      \
        Item *items;              \
        uint32_t count, capacity; \
    }

typedef VECTOR(uint32_t) IndexVector;

void *vector_grow(Arena *arena, void *items, uint32_t *capacity, size_t wanted, size_t item_size);

#define VECTOR_RESERVE(arena, vector, wanted)                                                                    \
    (UNLIKELY((size_t)(wanted) > (vector)->capacity)                                                             \
         ? (void)((vector)->items =                                                                              \
                      vector_grow(arena, (vector)->items, &(vector)->capacity, wanted, sizeof *(vector)->items)) \
         : (void)0)

/* Gives the vector a copy of its items, with no room to spare. */
#define VECTOR_MOVE(arena, vector)                                                                    \
    ((vector)->items = arena_copy(arena, (vector)->items, (vector)->count * sizeof *(vector)->items), \
     (vector)->capacity = (vector)->count)

/* Adds an uninitialised item and gives its address. */
#define VECTOR_ADD(arena, vector) \
    (VECTOR_RESERVE(arena, vector, (size_t)(vector)->count + 1), &(vector)->items[(vector)->count++])

#define VECTOR_PUSH(arena, vector, ...)                     \
    do {                                                    \
        __typeof__(*(vector)->items) pushed_ = __VA_ARGS__; \
        *VECTOR_ADD(arena, vector) = pushed_;               \
    } while (0)

#define VECTOR_LAST(vector) ((vector)->items[(vector)->count - 1])

/* Points `item` at each element in turn. The vector must not grow meanwhile. */
#define FOR_EACH(item, vector)                                                                                     \
    for (__typeof__(&*(vector)->items) item = (vector)->items, item##_end_ = item ? item + (vector)->count : item; \
         item != item##_end_; item++)
