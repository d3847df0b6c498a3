# Profile-guided optimisation. A compilation is too short to warm the caches, so it matters where the common paths lie.
# gcc builds the compiler once with counters, runs it on our own kernels and tests, and builds it again. The code that
# gcnc writes does not depend on this. Giving CFLAGS, or TRAINING=no, builds it once.
TRAINING ?= $(if $(IS_CLANG)$(filter-out file,$(origin CFLAGS)),no,yes)

ifeq ($(TRAINING),yes)
TRAINEE = $(BUILD)/training
TRAINED_OBJECTS = $(call objects,$(COMPILER_FOLDERS))
TRAIN = $(TRAINEE)/gcnc -j1 -mtriple=amdgcn-amd-amdhsa -o /dev/null

# The counts are written by exit(). Some of the tests are meant to be refused.
$(TRAINEE)/done: $(filter-out src/sim/%,$(wildcard src/*/*.* src/*/*/*.*)) bench/training/typical.bc
	$(MAKE) BUILD=$(TRAINEE) CFLAGS='$(filter-out -flto%,$(CFLAGS)) -fprofile-generate -D_Exit=exit' $(TRAINEE)/gcnc
	find $(TRAINEE) -name '*.gcda' -delete
	for target in gfx900 gfx90a gfx942 gfx942 gfx950 gfx1030 gfx1100 gfx1100 gfx1201 gfx1250; do \
	    for type in obj obj hsaco asm; do $(TRAIN) -mcpu=$$target -filetype=$$type bench/training/typical.bc || exit; done; \
	done
	for target in gfx942 gfx1100; do \
	    for case in examples/*.ll tests/cases/*/*.ll; do $(TRAIN) -mcpu=$$target -filetype=obj $$case 2>/dev/null; done; \
	done; touch $@

# Loops here are short, so unrolling them only fills the cache. Code that is not hot is optimised for size, so nearly
# all that runs should count as hot.
TUNING = -fno-peel-loops -fno-unroll-loops -fno-split-loops -fno-unswitch-loops
$(BUILD)/objects/whole.o: private CFLAGS += --param=hot-bb-count-ws-permille=999

# A count is found by the path of its source and of its object, so both must seem to be the first build's. That build
# has given the warnings.
$(TRAINED_OBJECTS): $(TRAINEE)/done
$(TRAINED_OBJECTS): private ALL_CFLAGS += -fprofile-use $(TUNING) -w -iquote $(TRAINEE)/generated \
	-dumpbase $(@:$(BUILD)/%.o=$(TRAINEE)/%)
endif
