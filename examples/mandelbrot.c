/* Shows the picture that the kernel in mandelbrot.ll drew, and checks it against the same arithmetic on the CPU. */
#include <math.h>
#include <stdio.h>

enum { ROWS = 24, COLUMNS = 64, MOST_STEPS = 32 };

static char shade_at(int row, int column)
{
    float scale = 0.046875f, cx = (float)(column - 46) * scale, cy = (float)(2 * row - 23) * scale, x = 0, y = 0;
    int steps = 0;
    do {
        float next_x = fmaf(x, x, fmaf(-y, y, cx));
        y = fmaf(x + x, y, cy);
        x = next_x;
    } while (++steps < MOST_STEPS && fmaf(x, x, y * y) < 4);
    return "  ..::--==++**#@"[(steps - 1) / 2];
}

int main(void)
{
    int agreeing = 0;
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++)
            agreeing += putchar(getchar()) == shade_at(row, column);
        putchar('\n');
    }
    printf("%d of %d points agree with the CPU\n", agreeing, ROWS * COLUMNS);
    return agreeing != ROWS * COLUMNS;
}
