# The instruction table becomes the enum of opcodes, and the constant tables that table.c includes.
GENERATED += $(BUILD)/generated/isa/opcodes.h $(BUILD)/generated/isa/tables.inc

$(BUILD)/generate_instructions: src/isa/generate_instructions.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(WARNINGS) $< -o $@

$(BUILD)/generated/isa/opcodes.h $(BUILD)/generated/isa/tables.inc: src/isa/instructions.table $(BUILD)/generate_instructions
	@mkdir -p $(@D)
	$(BUILD)/generate_instructions $(@F) < $< > $@.part && mv $@.part $@
