/* Compiles a module's functions side by side. */
#pragma once

#include "driver/pipeline.h"
#include <pthread.h>

typedef struct Worker {
    Workspace workspace;
    Arena root; /* of its arenas, unless it works alone */
    struct Queue *queue;
    pthread_t thread;
    uint32_t function; /* the last that it took */
    bool has_failed;
} Worker;

/* The functions to compile, in the order in which their errors count. */
typedef VECTOR(FunctionResult) FunctionResults;

/* With the calling thread. */
unsigned count_workers(const Pipeline *pipeline, const FunctionResults *results);

/* Its memory comes from the parent, or if that is NULL from a root of its own. */
void open_worker(Worker *worker, Arena *parent);
void close_worker(Worker *worker);

/* The calling thread is the first worker. Returns NULL, or the workspace that failed on the earliest function.
 * What the results point to lives in the workers' arenas. */
const Workspace *compile_functions(const Pipeline *pipeline, FunctionResults *results, Worker *workers,
                                   unsigned worker_count);
