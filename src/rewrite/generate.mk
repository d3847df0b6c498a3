RULE_GENERATOR = $(BUILD)/generate_rules

# The generator frees nothing, so it is never built with the sanitizers that CFLAGS may name.
$(RULE_GENERATOR): $(wildcard src/rewrite/generate_rules*.[ch]) src/ir/operations.def
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(WARNINGS) -Isrc $(filter %.c,$^) -o $@

# The other prerequisites of NAME_rules.inc are the headers of its words, and then its rule files.
$(BUILD)/generated/%_rules.inc: $(RULE_GENERATOR)
	@mkdir -p $(@D)
	$(RULE_GENERATOR) $(*F) $(filter %.h %.rules,$^) > $@.new && mv $@.new $@

GENERATED += $(BUILD)/generated/rewrite/simplifying_rules.inc
$(BUILD)/generated/rewrite/simplifying_rules.inc: src/rewrite/match.h $(addprefix src/rewrite/,algebra.rules integer.rules float.rules)

GENERATED += $(BUILD)/generated/rewrite/source_rules.inc
$(BUILD)/generated/rewrite/source_rules.inc: src/rewrite/match.h $(addprefix src/rewrite/,source.rules widening.rules algebra.rules)
