/* The library, through gcnc.h alone. */
#include "gcnc.h"
#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char kernel[] = "define amdgpu_kernel void @twice(ptr addrspace(1) %p, float %x) {\n"
                             "  %y = fadd float %x, %x\n"
                             "  store float %y, ptr addrspace(1) %p\n"
                             "  ret void\n"
                             "}";
static const char broken[] = "define void @broken() {\n  store i32 %nothing, ptr null\n  ret void\n}";
static const gcnc_options options = {.processor = "gfx1100"};

static void results_outlive_an_input_that_has_no_zero(void **state)
{
    (void)state;
    char *input = memcpy(malloc(sizeof kernel - 1), kernel, sizeof kernel - 1);
    const gcnc_result *result = gcnc_compile(input, sizeof kernel - 1, &options);
    free(input);
    assert_null(result->error);
    assert_memory_equal(result->code, "\177ELF", 4);
    assert_int_equal(result->function_count, 1);
    assert_string_equal(result->functions[0].name, "twice");
    assert_int_equal(result->functions[0].waves, 16);
    gcnc_release(result);
}

static void errors_are_data(void **state)
{
    (void)state;
    const gcnc_result *result = gcnc_compile(broken, strlen(broken), &options);
    assert_non_null(strstr(result->error->message, "not defined"));
    assert_string_equal(result->error->function, "broken");
    assert_int_equal(result->error->line, 2);
    assert_false(result->error->is_internal);
    assert_null(result->code);
    gcnc_release(result);
}

static void nothing_is_an_empty_module(void **state)
{
    (void)state;
    const gcnc_result *result = gcnc_compile(NULL, 0, NULL);
    assert_null(result->error);
    assert_int_equal(result->function_count, 0);
    gcnc_release(result);
    gcnc_release(NULL);
}

/* Returns NULL if a result differs from the expected one. */
static void *compile_often(void *argument)
{
    const gcnc_result *expected = argument;
    for (int i = 0; i < 50 && argument; i++) {
        gcnc_release(gcnc_compile(broken, strlen(broken), &options));
        const gcnc_result *result = gcnc_compile(kernel, strlen(kernel), &options);
        if (result->code_size != expected->code_size || memcmp(result->code, expected->code, result->code_size) != 0)
            argument = NULL;
        gcnc_release(result);
    }
    return argument;
}

static void threads_compile_at_once(void **state)
{
    (void)state;
    const gcnc_result *expected = gcnc_compile(kernel, strlen(kernel), &options);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, compile_often, (void *)expected), 0);
    for (int i = 0; i < 4; i++) {
        void *agreed;
        pthread_join(threads[i], &agreed);
        assert_non_null(agreed);
    }
    gcnc_release(expected);
}

static size_t bytes_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void memory_stays_flat(void **state)
{
    (void)state;
    const gcnc_result *expected = gcnc_compile(kernel, strlen(kernel), &options);
    compile_often((void *)expected);
    size_t before = bytes_in_use();
    compile_often((void *)expected);
    assert_in_range(bytes_in_use(), 0, before + 16384);
    gcnc_release(expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_outlive_an_input_that_has_no_zero),
        cmocka_unit_test(errors_are_data),
        cmocka_unit_test(nothing_is_an_empty_module),
        cmocka_unit_test(threads_compile_at_once),
        cmocka_unit_test(memory_stays_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
