/* The report as text and as JSON. */
#include "read/read.h"
#include "report/subject.h"

enum { MOST_VALUES_IN_TEXT = 16 };

static const struct {
    const char *key, *name;
    size_t offset;
} resources[] = {
    {"vgprs", "VGPRs", offsetof(gcnc_function, vgprs)},
    {"sgprs", "SGPRs", offsetof(gcnc_function, sgprs)},
    {"lds_bytes", "bytes of LDS", offsetof(gcnc_function, lds_bytes)},
};

static const gcnc_resource *resource_at(const gcnc_function *figures, size_t index)
{
    return (const gcnc_resource *)((const char *)figures + resources[index].offset);
}

static bool is_limit(const gcnc_function *figures, const gcnc_resource *resource)
{
    return resource->waves == figures->waves && figures->waves < figures->most_waves;
}

String instruction_text(const Subject *subject, const Sample *sample)
{
    String assembly = subject->compiled->assembly;
    const char *start = assembly.bytes + sample->text_offset + 1;
    const char *end = memchr(start, '\n', assembly.length - sample->text_offset - 1);
    return (String){start, (size_t)(end - start)};
}

String source_place(const Subject *subject, const Sample *sample)
{
    Buffer place = {.arena = subject->scratch};
    if (sample->file && sample->line) {
        String path = find_source_file(subject->module, sample->file, subject->scratch).name;
        size_t start = path.length;
        while (start && path.bytes[start - 1] != '/')
            start--;
        buffer_bytes(&place, path.bytes + start, path.length - start);
        buffer_character(&place, ':');
        buffer_decimal(&place, sample->line);
    }
    return buffer_contents(&place);
}

static String register_names(const Subject *subject, const LiveValue *value)
{
    Buffer text = {.arena = subject->scratch};
    bool is_accumulator = value->first >= REGISTER_FIRST_AGPR;
    unsigned first = value->first - (is_accumulator ? REGISTER_FIRST_AGPR : REGISTER_FIRST_VGPR);
    buffer_character(&text, is_accumulator ? 'a' : 'v');
    if (value->count == 1)
        buffer_decimal(&text, first);
    else
        buffer_format(&text, "[%u:%u]", first, first + value->count - 1);
    return buffer_contents(&text);
}

static void print_sample(Buffer *text, const Subject *subject, uint32_t index)
{
    const Sample *sample = &subject->study->samples.items[index];
    String place = source_place(subject, sample);
    buffer_format(text, "0x%04x  ", 4 * sample->word);
    buffer_string(text, instruction_text(subject, sample));
    if (place.length)
        buffer_format(text, "  (%.*s)", STRING_ARGUMENT(place));
    buffer_character(text, '\n');
}

static void print_occupancy(Buffer *text, const gcnc_function *figures)
{
    buffer_format(text, "  occupancy  %u of %u waves per SIMD, at %u lanes\n", figures->waves, figures->most_waves,
                  figures->wave_size);
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        const gcnc_resource *resource = resource_at(figures, i);
        if (!is_limit(figures, resource))
            continue;
        if (resource->next_step)
            buffer_format(text, "  limit      %u %s; the next step is at %u, which is %u fewer\n", resource->used,
                          resources[i].name, resource->next_step, resource->used - resource->next_step);
        else
            buffer_text(text, "  limit      the size of the work-group\n");
    }
}

static void print_peaks(Buffer *text, const Subject *subject)
{
    const FunctionStudy *study = subject->study;
    buffer_format(text, "  SGPR peak  %u live at ", study->samples.items[study->scalar_peak].sgprs);
    print_sample(text, subject, study->scalar_peak);
    buffer_format(text, "  VGPR peak  %u live at ", study->samples.items[study->vector_peak].vgprs);
    print_sample(text, subject, study->vector_peak);
    for (uint32_t i = 0; i < MINIMUM(study->peak_values.count, MOST_VALUES_IN_TEXT); i++) {
        const LiveValue *value = &study->peak_values.items[i];
        String names = register_names(subject, value);
        buffer_format(text, "    %-10.*s from ", STRING_ARGUMENT(names));
        if (value->writer == FROM_THE_CALLER)
            buffer_text(text, "the start\n");
        else
            print_sample(text, subject, value->writer);
    }
    if (study->peak_values.count > MOST_VALUES_IN_TEXT)
        buffer_format(text, "    and %u more, which the JSON report lists\n",
                      study->peak_values.count - MOST_VALUES_IN_TEXT);
}

void print_summary(Buffer *text, const Subject *subject)
{
    const gcnc_function *figures = subject->figures;
    buffer_format(text, "  code       %u instructions, %u bytes\n", subject->study->samples.count, figures->code_bytes);
    buffer_format(text, "  registers  %u VGPRs", figures->vgprs.used);
    if (figures->agprs)
        buffer_format(text, " (%u AGPRs)", figures->agprs);
    buffer_format(text, ", %u SGPRs\n", figures->sgprs.used);
    buffer_format(text, "  memory     %u bytes of LDS, %u of scratch per lane%s\n", figures->lds_bytes.used,
                  figures->scratch_bytes, figures->has_dynamic_stack ? " and a dynamic stack" : "");
    if (figures->vgpr_spills || figures->sgpr_spills)
        buffer_format(text, "  spills     %u VGPRs, %u SGPRs\n", figures->vgpr_spills, figures->sgpr_spills);
    if (figures->is_kernel)
        print_occupancy(text, figures);
    if (subject->study->samples.count)
        print_peaks(text, subject);
}

static void print_text(Buffer *text, const Program *program, const Subject *subjects, size_t count)
{
    for (const Subject *subject = subjects; subject < subjects + count; subject++) {
        buffer_format(text, "%s%s %s, for %s\n", subject == subjects ? "" : "\n",
                      subject->figures->is_kernel ? "kernel" : "function", subject->figures->name,
                      program->target.name);
        print_summary(text, subject);
    }
}

static void put_sample(Buffer *json, const Subject *subject, uint32_t index)
{
    if (index == FROM_THE_CALLER) {
        buffer_text(json, "null");
        return;
    }
    const Sample *sample = &subject->study->samples.items[index];
    buffer_format(json, "{\"offset\": %u, \"vgprs\": %u, \"sgprs\": %u, \"instruction\": ", 4 * sample->word,
                  sample->vgprs, sample->sgprs);
    buffer_json_string(json, instruction_text(subject, sample));
    buffer_text(json, ", \"source\": ");
    buffer_json_string(json, source_place(subject, sample));
    buffer_character(json, '}');
}

static void put_peaks(Buffer *json, const Subject *subject)
{
    const FunctionStudy *study = subject->study;
    buffer_text(json, ",\n   \"sgpr_peak\": ");
    put_sample(json, subject, study->scalar_peak);
    buffer_text(json, ",\n   \"vgpr_peak\": ");
    put_sample(json, subject, study->vector_peak);
    buffer_text(json, ",\n   \"values_at_vgpr_peak\": [");
    FOR_EACH (value, &study->peak_values) {
        String names = register_names(subject, value);
        buffer_format(json, "%s\n    {\"registers\": \"%.*s\", \"count\": %u, \"writer\": ",
                      value == study->peak_values.items ? "" : ",", STRING_ARGUMENT(names), value->count);
        put_sample(json, subject, value->writer);
        buffer_character(json, '}');
    }
    buffer_character(json, ']');
}

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static void put_function(Buffer *json, const Subject *subject)
{
    const gcnc_function *figures = subject->figures;
    buffer_text(json, "\n  {\"name\": ");
    buffer_json_string(json, string_of(figures->name));
    buffer_format(json, ", \"is_kernel\": %s, \"instructions\": %u, \"code_bytes\": %u,\n", truth(figures->is_kernel),
                  subject->study->samples.count, figures->code_bytes);
    buffer_format(json, "   \"wave_size\": %u, \"waves\": %u, \"most_waves\": %u,\n", figures->wave_size,
                  figures->waves, figures->most_waves);
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        const gcnc_resource *resource = resource_at(figures, i);
        buffer_format(json, "   \"%s\": {\"used\": %u, \"waves\": %u, \"is_limit\": %s, \"next_step\": %u},\n",
                      resources[i].key, resource->used, resource->waves, truth(is_limit(figures, resource)),
                      resource->next_step);
    }
    buffer_format(json, "   \"agprs\": %u, \"scratch_bytes\": %u, \"has_dynamic_stack\": %s, ", figures->agprs,
                  figures->scratch_bytes, truth(figures->has_dynamic_stack));
    buffer_format(json, "\"vgpr_spills\": %u, \"sgpr_spills\": %u", figures->vgpr_spills, figures->sgpr_spills);
    if (subject->study->samples.count)
        put_peaks(json, subject);
    buffer_character(json, '}');
}

static void print_json(Buffer *json, const Program *program, const Subject *subjects, size_t count)
{
    buffer_format(json, "{\"processor\": \"%s\", \"functions\": [", program->target.name);
    for (size_t i = 0; i < count; i++) {
        buffer_text(json, i ? "," : "");
        put_function(json, &subjects[i]);
    }
    buffer_text(json, "]}\n");
}

const char *write_report(const Program *program, const gcnc_function *functions, const FunctionStudy *const *studies,
                         gcnc_report_format format, Arena *arena, Arena *scratch)
{
    VECTOR(Subject) subjects = {0};
    for (SymbolId id = 1; id < program->module->symbols.count; id++)
        if (program->functions[id])
            VECTOR_PUSH(scratch, &subjects,
                        (Subject){program->module, program->functions[id], functions++, studies[id], scratch});
    Buffer text = {.arena = arena};
    if (format == GCNC_HTML_REPORT)
        print_page(&text, program, subjects.items, subjects.count);
    else if (format == GCNC_JSON_REPORT)
        print_json(&text, program, subjects.items, subjects.count);
    else
        print_text(&text, program, subjects.items, subjects.count);
    return buffer_terminate(&text);
}
