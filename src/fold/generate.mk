COMBINING_RULES = $(patsubst %,$(BUILD)/generated/fold/%_rules.inc,narrowing reshaping covering)
GENERATED += $(COMBINING_RULES)
$(COMBINING_RULES): src/simplify/match.h src/fold/words.h src/fold/obstacles.rules
$(BUILD)/generated/fold/narrowing_rules.inc: src/fold/narrowing.rules
$(BUILD)/generated/fold/reshaping_rules.inc: src/fold/negation.rules src/fold/reshaping.rules
$(BUILD)/generated/fold/covering_rules.inc: src/fold/covering.rules
