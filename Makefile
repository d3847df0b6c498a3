# Everything is built into $(BUILD). A folder that generates code says how in its own generate.mk.
BUILD ?= build
CFLAGS ?= -O2
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Werror
ALL_CFLAGS = -std=gnu11 -ffp-contract=off -fno-math-errno $(WARNINGS) -Iinclude -Isrc -I$(BUILD)/generated $(CFLAGS)
LDLIBS = -lm -lpthread

all:

# Generators are named generate_*.c; they add what they make to GENERATED.
GENERATED :=
include $(wildcard src/*/generate.mk)

sources = $(filter-out $(wildcard src/*/generate_*.c),$(wildcard $(1:%=%/*.c) $(1:%=%/*/*.c)))
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(call sources,$1))

COMPILER_FOLDERS = $(filter-out src/sim,$(wildcard src/*))
SIMULATOR_FOLDERS = src/support src/isa src/sim

all: $(BUILD)/libgcnc.a $(patsubst cli/%.c,$(BUILD)/%,$(wildcard cli/gcnc.c cli/gcnc-sim.c))

$(BUILD)/objects/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libgcnc.a: $(call objects,$(COMPILER_FOLDERS))
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/gcnc: $(BUILD)/objects/cli/gcnc.o $(BUILD)/libgcnc.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/gcnc-sim: $(BUILD)/objects/cli/gcnc-sim.o $(call objects,$(SIMULATOR_FOLDERS))
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

clean:
	rm -rf $(BUILD)

.PHONY: all clean
-include $(wildcard $(BUILD)/objects/*/*.d $(BUILD)/objects/*/*/*.d $(BUILD)/objects/*/*/*/*.d)
