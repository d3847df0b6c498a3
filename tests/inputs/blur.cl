#define LANE __builtin_amdgcn_workitem_id_x()

kernel void blur(global float *out, global const float *in, int count)
{
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += in[LANE + i];
    out[LANE] = sum * 0.25f;
}
