# Random programs, on an interpreter and on the simulator. `make fuzz` is the long run.
# With whole archives, a name that the test shares with the compiler is an error, and cannot take its place.
$(BUILD)/differential: $(call objects,tests/differential) $(BUILD)/simulator.a $(BUILD)/internal.a
	$(CC) $(CFLAGS) $(LDFLAGS) $(STATIC) $(INCOMPLETE) -Wl,--whole-archive $^ -Wl,--no-whole-archive $(LDLIBS) -o $@

unit-tests: $(BUILD)/differential

fuzz: $(BUILD)/differential
	$< --count 120000 --folder $(BUILD)/findings
	tests/fuzz/run text
	tests/fuzz/run bitcode

.PHONY: fuzz
