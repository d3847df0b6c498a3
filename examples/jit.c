/* Makes a kernel at run time, as a just-in-time compiler would, and compiles it in memory for two processors.
 *
 *     cc jit.c $(pkg-config --cflags --libs gcnc) -o jit && ./jit */
#include <gcnc.h>
#include <stdio.h>
#include <stdlib.h>

/* A kernel that replaces each element x with a polynomial of x, whose coefficients are built in. */
static void write_polynomial(FILE *ir, const float *coefficients, int degree)
{
    fprintf(ir, "define amdgpu_kernel void @polynomial(ptr addrspace(1) %%values) {\n"
                "  %%lane = call i32 @llvm.amdgcn.workitem.id.x()\n"
                "  %%address = getelementptr float, ptr addrspace(1) %%values, i32 %%lane\n"
                "  %%x = load float, ptr addrspace(1) %%address\n");
    fprintf(ir, "  %%p0 = fadd float -0.0, %e\n", coefficients[0]);
    for (int i = 1; i <= degree; i++)
        fprintf(ir, "  %%p%d = call float @llvm.fma.f32(float %%p%d, float %%x, float %e)\n", i, i - 1,
                coefficients[i]);
    fprintf(ir, "  store float %%p%d, ptr addrspace(1) %%address\n  ret void\n}\n", degree);
}

static bool compile(const char *ir, size_t size, const char *processor)
{
    gcnc_options options = {.processor = processor, .format = GCNC_HSACO};
    const gcnc_result *result = gcnc_compile(ir, size, &options);
    bool has_code = !result->error;
    if (has_code) {
        /* With a GPU, hipModuleLoadData(&module, result->code) would come next. */
        const gcnc_function *kernel = &result->functions[0];
        printf("%s: a code object of %zu bytes; %s has %u bytes of code, %u VGPRs and %u waves per SIMD\n", processor,
               result->code_size, kernel->name, kernel->code_bytes, kernel->vgprs.used, kernel->waves);
    } else {
        fprintf(stderr, "%u:%u: %s\n", result->error->line, result->error->column, result->error->message);
    }
    gcnc_release(result);
    return has_code;
}

int main(void)
{
    char *ir;
    size_t size;
    FILE *stream = open_memstream(&ir, &size);
    if (!stream)
        return 1;
    write_polynomial(stream, (const float[]){0.25f, -1.5f, 3.0f, 10.0f}, 3);
    fclose(stream);
    bool has_worked = compile(ir, size, "gfx942") && compile(ir, size, "gfx1100");
    free(ir);
    return !has_worked;
}
