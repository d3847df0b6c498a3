/* A binary heap of 64-bit keys that gives the smallest first. Callers pack a priority above an index. */
#pragma once

#include "support/arena.h"

typedef VECTOR(uint64_t) Heap; /* the smallest key is items[0] */

static inline void heap_push(Arena *arena, Heap *heap, uint64_t key)
{
    VECTOR_RESERVE(arena, heap, (size_t)heap->count + 1);
    uint32_t hole = heap->count++;
    for (; hole && heap->items[(hole - 1) / 2] > key; hole = (hole - 1) / 2)
        heap->items[hole] = heap->items[(hole - 1) / 2];
    heap->items[hole] = key;
}

static inline uint64_t heap_pop(Heap *heap)
{
    uint64_t smallest = heap->items[0], key = heap->items[--heap->count];
    uint32_t hole = 0;
    for (uint32_t child; (child = 2 * hole + 1) < heap->count; hole = child) {
        child += child + 1 < heap->count && heap->items[child + 1] < heap->items[child];
        if (key <= heap->items[child])
            break;
        heap->items[hole] = heap->items[child];
    }
    heap->items[hole] = key;
    return smallest;
}
