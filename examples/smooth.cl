// The root of the mean square over a sliding window.
kernel void smooth(global float *out, global const float *in, int width)
{
    float sum = 0;
    for (int i = 0; i < width; i++)
        sum += pown(in[get_global_id(0) + i], 2);
    out[get_global_id(0)] = sqrt(sum / width);
}
