/* The kernel descriptor. Each field is one line below, which gives both its bits and its assembler directive. */
#include "object/descriptor.h"
#include "ir/layout.h"

#define EVERYWHERE EVERY_FAMILY
#define SCRATCH_IN_SGPRS (EVERYWHERE & ~FEATURE_ARCHITECTED_SCRATCH)

/* The first bit of each of the descriptor's words. */
enum {
    GROUP_SEGMENT = 0,
    PRIVATE_SEGMENT = 8 * 4,
    ARGUMENT_SEGMENT = 8 * 8,
    RESOURCES_3 = 8 * 44,
    RESOURCES_1 = 8 * 48,
    RESOURCES_2 = 8 * 52,
    PROPERTIES = 8 * 56,
    PRELOAD = 8 * 58,
};

typedef struct {
    const Target *target;
    uint32_t *words;
    Buffer *text;
} Descriptor;

static void directive(Descriptor *descriptor, Features where, const char *name, uint32_t value)
{
    if (!descriptor->text || !target_has(descriptor->target, where))
        return;
    buffer_text(descriptor->text, "\t\t.amdhsa_");
    buffer_text(descriptor->text, name);
    buffer_character(descriptor->text, ' ');
    buffer_decimal(descriptor->text, value);
    buffer_character(descriptor->text, '\n');
}

static void bits(Descriptor *descriptor, Features where, unsigned first_bit, uint32_t value)
{
    if (target_has(descriptor->target, where))
        descriptor->words[first_bit / 32] |= value << first_bit % 32;
}

static void field(Descriptor *descriptor, Features where, const char *name, unsigned first_bit, uint32_t value)
{
    directive(descriptor, where, name, value);
    bits(descriptor, where, first_bit, value);
}

static void describe_user_sgprs(Descriptor *descriptor, const CompiledFunction *kernel)
{
    field(descriptor, EVERYWHERE, "user_sgpr_count", RESOURCES_2 + 1, user_sgprs(kernel));
    field(descriptor, SCRATCH_IN_SGPRS, "user_sgpr_private_segment_buffer", PROPERTIES,
          is_given(kernel, INPUT_SCRATCH_RESOURCE));
    field(descriptor, EVERYWHERE, "user_sgpr_dispatch_ptr", PROPERTIES + 1, is_given(kernel, INPUT_DISPATCH_POINTER));
    field(descriptor, EVERYWHERE, "user_sgpr_queue_ptr", PROPERTIES + 2, is_given(kernel, INPUT_QUEUE_POINTER));
    field(descriptor, EVERYWHERE, "user_sgpr_kernarg_segment_ptr", PROPERTIES + 3,
          is_given(kernel, INPUT_ARGUMENT_POINTER));
    field(descriptor, EVERYWHERE, "user_sgpr_dispatch_id", PROPERTIES + 4, is_given(kernel, INPUT_DISPATCH_ID));
    field(descriptor, SCRATCH_IN_SGPRS, "user_sgpr_flat_scratch_init", PROPERTIES + 5,
          is_given(kernel, INPUT_FLAT_SCRATCH_INIT));
    field(descriptor, FEATURE_ARGUMENT_PRELOAD, "user_sgpr_kernarg_preload_length", PRELOAD,
          kernel->resources.preloaded_words);
}

static void describe_system_registers(Descriptor *descriptor, const CompiledFunction *kernel)
{
    const Usage *usage = &kernel->usage;
    bool has_scratch = usage->stack_bytes || usage->has_dynamic_stack || is_given(kernel, INPUT_SCRATCH_WAVE_OFFSET);
    unsigned last_item_id = is_given(kernel, INPUT_ITEM_ID_Z) ? 2 : is_given(kernel, INPUT_ITEM_ID_Y);
    field(descriptor, FEATURE_ARCHITECTED_SCRATCH, "enable_private_segment", RESOURCES_2, has_scratch);
    field(descriptor, SCRATCH_IN_SGPRS, "system_sgpr_private_segment_wavefront_offset", RESOURCES_2, has_scratch);
    field(descriptor, EVERYWHERE, "system_sgpr_workgroup_id_x", RESOURCES_2 + 7, is_given(kernel, INPUT_GROUP_ID_X));
    field(descriptor, EVERYWHERE, "system_sgpr_workgroup_id_y", RESOURCES_2 + 8, is_given(kernel, INPUT_GROUP_ID_Y));
    field(descriptor, EVERYWHERE, "system_sgpr_workgroup_id_z", RESOURCES_2 + 9, is_given(kernel, INPUT_GROUP_ID_Z));
    field(descriptor, EVERYWHERE, "system_vgpr_workitem_id", RESOURCES_2 + 11, last_item_id);
}

/* How the hardware counts registers: in blocks, of which there is always a first. */
static unsigned further_blocks(unsigned registers, unsigned block)
{
    return (unsigned)divide_up(MAXIMUM(registers, 1), block) - 1;
}

static unsigned vgpr_block(const Target *target)
{
    if (target_has(target, FEATURE_UNIFIED_AGPRS))
        return 8;
    return (target_has(target, FEATURE_1024_VGPRS) ? 512u : 256u) / target->wave_size;
}

static void describe_register_counts(Descriptor *descriptor, const CompiledFunction *function)
{
    const Usage *usage = &function->usage;
    unsigned accumulator_blocks = further_blocks(usage->vgprs, 4);
    directive(descriptor, EVERYWHERE, "next_free_vgpr", total_vgprs(function));
    directive(descriptor, FEATURE_FLAT, "next_free_sgpr", usage->sgprs);
    /* The assembler adds VCC and FLAT_SCRATCH even on gfx6, which has no directive to say that it lacks the latter. */
    directive(descriptor, EVERYWHERE & ~FEATURE_FLAT, "next_free_sgpr", MAXIMUM(total_sgprs(function), 4) - 4);
    directive(descriptor, FEATURE_UNIFIED_AGPRS, "accum_offset", 4 * (accumulator_blocks + 1));
    directive(descriptor, EVERYWHERE, "reserve_vcc", usage->uses_vcc);
    // NOLINTNEXTLINE(misc-redundant-expression): features are sets, which may overlap
    directive(descriptor, FEATURE_FLAT & SCRATCH_IN_SGPRS, "reserve_flat_scratch", usage->uses_flat_scratch);
    bits(descriptor, EVERYWHERE, RESOURCES_1, further_blocks(total_vgprs(function), vgpr_block(function->target)));
    bits(descriptor, FEATURE_SHARED_SGPR_FILE, RESOURCES_1 + 6, further_blocks(total_sgprs(function), 8));
    bits(descriptor, FEATURE_UNIFIED_AGPRS, RESOURCES_3, accumulator_blocks);
}

static unsigned denormal_bits(DenormalMode input, DenormalMode output)
{
    return (input != DENORMALS_FLUSHED) | (output != DENORMALS_FLUSHED) << 1;
}

static void describe_modes(Descriptor *descriptor, const CompiledFunction *function, const FloatMode *mode)
{
    const Target *target = function->target;
    unsigned cache_lines = (unsigned)divide_up(code_bytes(function), 128);
    field(descriptor, FEATURE_32_LANES, "wavefront_size32", PROPERTIES + 10, target->wave_size == 32);
    field(descriptor, EVERYWHERE, "float_denorm_mode_32", RESOURCES_1 + 16,
          denormal_bits(mode->f32_input, mode->f32_output));
    field(descriptor, EVERYWHERE, "float_denorm_mode_16_64", RESOURCES_1 + 18,
          denormal_bits(mode->other_input, mode->other_output));
    field(descriptor, FEATURE_IEEE_MODE_BIT, "dx10_clamp", RESOURCES_1 + 21, mode->dx10_clamp);
    field(descriptor, FEATURE_IEEE_MODE_BIT, "ieee_mode", RESOURCES_1 + 23, mode->ieee);
    field(descriptor, FEATURE_WORK_GROUP_PROCESSORS, "workgroup_processor_mode", RESOURCES_1 + 29,
          !target_has(target, FEATURE_CU_MODE));
    field(descriptor, FEATURE_ORDER_AND_PROGRESS_MODES, "memory_ordered", RESOURCES_1 + 30, 1);
    field(descriptor, FEATURE_ORDER_AND_PROGRESS_MODES, "forward_progress", RESOURCES_1 + 31, 1);
    field(descriptor, FEATURE_SPLIT_GROUPS, "tg_split", RESOURCES_3 + 16, 1);
    field(descriptor, FEATURE_6_BIT_PREFETCH_SIZE, "inst_pref_size", RESOURCES_3 + 4, MINIMUM(cache_lines, 63));
    field(descriptor, FEATURE_8_BIT_PREFETCH_SIZE, "inst_pref_size", RESOURCES_3 + 4, MINIMUM(cache_lines, 255));
}

static void describe_start(Descriptor *descriptor, const Symbol *symbol, const CompiledFunction *function)
{
    describe_user_sgprs(descriptor, function);
    describe_system_registers(descriptor, function);
    describe_register_counts(descriptor, function);
    describe_modes(descriptor, function, &symbol->function.attributes.float_mode);
}

uint32_t argument_segment_bytes(const Program *program, const CompiledFunction *kernel, Arena *scratch)
{
    const Symbol *symbol = symbol_at(program->module, kernel->symbol);
    KernelLayout layout =
        lay_out_kernel_arguments(program->module, &symbol->function.signature, program->target.system, scratch);
    uint32_t hidden_bytes = symbol->function.attributes.hidden_argument_bytes;
    bool has_hidden = hidden_bytes && is_given(kernel, INPUT_HIDDEN_ARGUMENT_POINTER);
    return (uint32_t)round_up(has_hidden ? layout.hidden_offset + hidden_bytes : layout.explicit_end, 4);
}

String write_descriptor(const Program *program, const CompiledFunction *kernel, Buffer *text, Arena *arena)
{
    Descriptor descriptor = {kernel->target, NEW_ZEROS(arena, uint32_t, DESCRIPTOR_BYTES / 4), text};
    field(&descriptor, EVERYWHERE, "group_segment_fixed_size", GROUP_SEGMENT, kernel->resources.lds_bytes);
    field(&descriptor, EVERYWHERE, "private_segment_fixed_size", PRIVATE_SEGMENT, kernel->usage.stack_bytes);
    field(&descriptor, EVERYWHERE, "kernarg_size", ARGUMENT_SEGMENT, argument_segment_bytes(program, kernel, arena));
    if (program->code_object_version >= 5)
        field(&descriptor, EVERYWHERE, "uses_dynamic_stack", PROPERTIES + 11, kernel->usage.has_dynamic_stack);
    if (program->module->named_barrier_count)
        field(&descriptor, FEATURE_NAMED_BARRIERS, "named_barrier_count", RESOURCES_3 + 14,
              (unsigned)divide_up(program->module->named_barrier_count, 4));
    describe_start(&descriptor, symbol_at(program->module, kernel->symbol), kernel);
    return (String){(const char *)descriptor.words, DESCRIPTOR_BYTES};
}

/* The registers that a driver writes when there is no descriptor. The last two only pretend to be registers. */
enum {
    COMPUTE_RESOURCES_1 = 0xb848,
    COMPUTE_RESOURCES_2 = 0xb84c,
    COMPUTE_SCRATCH_SIZE = 0xb860,
    PIXEL_RESOURCES_1 = 0xb028,
    PIXEL_RESOURCES_2 = 0xb02c,
    PIXEL_INPUTS_ENABLED = 0x286cc,
    PIXEL_INPUTS_PLACED = 0x286d0,
    STAGE_DISTANCE = 0x100, /* from the registers of one graphics stage to those of the next */
    GRAPHICS_SCRATCH_SIZE = 0x286e8,
    SPILLED_SGPRS = 4,
    SPILLED_VGPRS = 8,
};

static void set_register(Buffer *settings, uint32_t address, uint32_t value)
{
    buffer_bytes(settings, (uint32_t[]){address, value}, 8);
}

static uint32_t lds_blocks(const CompiledFunction *function)
{
    uint32_t available = function->target->lds_bytes;
    return (uint32_t)divide_up(function->resources.lds_bytes, available > 65536 ? 2048 : available / 128);
}

/* Each parameter in vector registers is one of the rasteriser's inputs, of which at least one must be on. */
static void set_pixel_registers(Buffer *settings, const Signature *signature, const CompiledFunction *function)
{
    unsigned inputs = 0;
    for (uint32_t i = 0; i < signature->parameter_count; i++)
        inputs += !(signature->parameters[i].flags & PARAMETER_IN_REGISTER);
    uint32_t mask = (uint32_t)low_mask(MINIMUM(inputs, 16)) | 1;
    uint32_t lds =
        (uint32_t)divide_up(lds_blocks(function), target_has(function->target, FEATURE_COARSE_PIXEL_LDS) ? 2 : 1);
    set_register(settings, PIXEL_RESOURCES_2, lds << 8);
    set_register(settings, PIXEL_INPUTS_ENABLED, mask);
    set_register(settings, PIXEL_INPUTS_PLACED, mask);
}

String write_register_settings(const Program *program, const CompiledFunction *function, Arena *arena)
{
    const Symbol *symbol = symbol_at(program->module, function->symbol);
    const Target *target = function->target;
    Convention convention = symbol->function.signature.convention;
    uint32_t words[DESCRIPTOR_BYTES / 4] = {0};
    if (convention != CONVENTION_C && convention != CONVENTION_GFX)
        describe_start(&(Descriptor){target, words, NULL}, symbol, function);
    uint64_t wave_scratch = (uint64_t)function->usage.stack_bytes * target->wave_size;
    uint32_t scratch_size =
        (uint32_t)divide_up(wave_scratch, target_has(target, FEATURE_FINE_SCRATCH_SIZE) ? 256 : 1024) << 12;

    Buffer settings = {.arena = arena};
    if (convention >= CONVENTION_PIXEL_SHADER) {
        uint32_t register_counts = words[RESOURCES_1 / 32] & 0x3ff;
        set_register(&settings, PIXEL_RESOURCES_1 + STAGE_DISTANCE * (convention - CONVENTION_PIXEL_SHADER),
                     register_counts);
        set_register(&settings, GRAPHICS_SCRATCH_SIZE, scratch_size);
    } else {
        set_register(&settings, COMPUTE_RESOURCES_1, words[RESOURCES_1 / 32]);
        set_register(&settings, COMPUTE_RESOURCES_2, words[RESOURCES_2 / 32] | lds_blocks(function) << 15);
        set_register(&settings, COMPUTE_SCRATCH_SIZE, scratch_size);
    }
    if (convention == CONVENTION_PIXEL_SHADER)
        set_pixel_registers(&settings, &symbol->function.signature, function);
    set_register(&settings, SPILLED_SGPRS, function->resources.sgpr_spills);
    set_register(&settings, SPILLED_VGPRS, function->resources.vgpr_spills);
    return buffer_contents(&settings);
}
