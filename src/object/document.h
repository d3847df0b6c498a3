/* A tree of maps, arrays and scalars that is written as it is described, as MessagePack or as YAML. */
#pragma once

#include "support/buffer.h"

enum { DEEPEST_DOCUMENT = 6 };

/* Starts as {.output = ..., .is_text = ...}. */
typedef struct {
    Buffer *output;
    bool is_text;
    unsigned depth;
    struct {
        uint32_t header, count;
        bool is_map;
    } open[DEEPEST_DOCUMENT];
} Document;

/* The key is NULL for the root and for the members of an array. */
void begin_map(Document *document, const char *key);
void begin_array(Document *document, const char *key);
void end_collection(Document *document);

void put_number(Document *document, const char *key, uint32_t number);
void put_boolean(Document *document, const char *key, bool value);
void put_string(Document *document, const char *key, String string);
