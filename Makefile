# Everything is built into $(BUILD). A folder that generates code says how in its own generate.mk.
BUILD ?= build
IS_CLANG := $(findstring clang,$(shell $(CC) --version))
IS_X86 := $(findstring x86_64,$(shell $(CC) -dumpmachine))
# Across files, gcc warns of lengths that would fill the address space.
CFLAGS ?= -O2 $(if $(IS_CLANG),,-flto=auto -Wno-stringop-overflow) $(if $(IS_X86),$(X86_FLAGS))
# Most copies are short, and rep movs is slow to start.
X86_FLAGS = -mpopcnt $(if $(IS_CLANG),,-mstringop-strategy=libcall)
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Werror
ALL_CFLAGS = -std=gnu11 -ffp-contract=off -fno-math-errno -fPIC -fvisibility=hidden $(WARNINGS) \
	-Iinclude -Isrc -I$(BUILD)/generated $(CFLAGS)
LDLIBS = -lm -lpthread
OBJCOPY ?= objcopy

# The dynamic loader would double the time that a small module takes. Sanitizers need it.
STATIC ?= $(if $(findstring -fsanitize,$(CFLAGS)),,-static)

all:

# Generators are named generate_*.c; they add what they make to GENERATED.
GENERATED :=
include $(wildcard src/*/generate.mk)

sources = $(filter-out $(wildcard src/*/generate_*.c),$(wildcard $(1:%=%/*.c) $(1:%=%/*/*.c)))
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(call sources,$1))

COMPILER_FOLDERS = $(filter-out src/sim,$(wildcard src/*))
SIMULATOR_FOLDERS = src/support src/target src/isa src/sim

LIBRARIES = libgcnc libgcnc-sim

all: $(LIBRARIES:%=$(BUILD)/%.a) $(LIBRARIES:%=$(BUILD)/%.so) $(patsubst cli/%.c,$(BUILD)/%,$(wildcard cli/gcnc*.c))

$(BUILD)/objects/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

# The head of this file says why the host may fuse its arithmetic.
$(BUILD)/objects/src/sim/execute/matrix_plain.o: private ALL_CFLAGS += -ffp-contract=fast

$(BUILD)/internal.a: $(call objects,$(COMPILER_FOLDERS))
	rm -f $@ && $(AR) rcsT $@ $^

# Each library is first made one object, so that it is optimised as a whole only once. Unit tests see all the names of
# whole.o; in gcnc.o and gcnc-sim.o, only those of the public headers are global.
$(BUILD)/objects/whole.o: $(BUILD)/internal.a
$(BUILD)/objects/whole-sim.o: $(call objects,$(SIMULATOR_FOLDERS))
$(BUILD)/objects/whole.o $(BUILD)/objects/whole-sim.o:
	$(CC) $(filter-out -fprofile-generate,$(CFLAGS)) -fPIC $(if $(findstring -flto,$(CFLAGS)),-flinker-output=nolto-rel) -r -nostdlib $(if $(filter %.a,$^),-u gcnc_compile) $^ -o $@
	$(OBJCOPY) --wildcard --localize-symbol='*.*' $@

$(BUILD)/objects/gcnc.o: $(BUILD)/objects/whole.o
$(BUILD)/objects/gcnc-sim.o: $(BUILD)/objects/whole-sim.o
$(BUILD)/objects/gcnc.o $(BUILD)/objects/gcnc-sim.o:
	$(OBJCOPY) --localize-hidden $< $@

$(LIBRARIES:%=$(BUILD)/%.a): $(BUILD)/lib%.a: $(BUILD)/objects/%.o
	rm -f $@ && $(AR) rcs $@ $^

$(LIBRARIES:%=$(BUILD)/%.so): $(BUILD)/lib%.so: $(BUILD)/objects/%.o
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F).0 $^ $(LDLIBS) -o $@
	ln -sf $(@F) $@.0

$(BUILD)/gcnc: $(BUILD)/objects/cli/flags.o
$(BUILD)/gcnc-clang: $(call objects,cli/launcher)
$(BUILD)/gcnc $(BUILD)/gcnc-clang: $(BUILD)/%: $(BUILD)/objects/cli/%.o $(BUILD)/objects/cli/files.o $(BUILD)/objects/gcnc.o
	$(CC) $(CFLAGS) $(LDFLAGS) $(STATIC) $^ $(LDLIBS) -o $@

$(BUILD)/gcnc-sim: $(BUILD)/objects/cli/gcnc-sim.o $(BUILD)/objects/whole-sim.o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

# One cmocka program for each file of tests/unit.
UNIT_TESTS = $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*.c))

$(BUILD)/simulator.a: $(call objects,src/sim)
	rm -f $@ && $(AR) rcsT $@ $^

$(BUILD)/unit/%: $(BUILD)/objects/tests/unit/%.o $(BUILD)/simulator.a $(BUILD)/objects/whole.o $(BUILD)/internal.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(LDLIBS) -o $@

unit-tests: $(UNIT_TESTS)

test: all
	tools/install-packages test
	$(MAKE) unit-tests
	BUILD=$(BUILD) tests/run

test-integrations: all
	tools/install-packages test integrations
	BUILD=$(BUILD) tests/run --integrations

lint: $(GENERATED)
	tools/install-packages test lint
	BUILD=$(BUILD) tools/lint

$(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c bench/*.c)): $(BUILD)/%: $(BUILD)/objects/%.o $(BUILD)/libgcnc.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

PICTURE = $(BUILD)/examples/mandelbrot
demo: all $(PICTURE)
	$(BUILD)/gcnc -mcpu=gfx1100 -filetype=hsaco --report examples/mandelbrot.ll -o $(PICTURE).hsaco
	head -c 1536 /dev/zero > $(PICTURE).blank
	$(BUILD)/gcnc-sim $(PICTURE).hsaco mandelbrot --groups 24 --block 64 buf:$(PICTURE).blank:$(PICTURE).out f32:0.046875
	$(PICTURE) < $(PICTURE).out

include bench/training/training.mk
include packaging/install.mk
include $(wildcard integrations/*/build.mk)
include $(wildcard tests/*/build.mk)

clean:
	rm -rf $(BUILD)

.PHONY: all unit-tests test test-integrations lint demo clean
.SECONDARY: $(call objects,tests/unit examples)
.DELETE_ON_ERROR:
-include $(wildcard $(BUILD)/objects/*/*.d $(BUILD)/objects/*/*/*.d $(BUILD)/objects/*/*/*/*.d)
