// Compiled for several processors, this gives the simulator's fuzzer its first code objects.
constant int table[4] = {3, 1, 4, 1};
constant int *constant pointers[2] = {table, table + 2};

kernel void k(global float *data)
{
    local volatile float shared[128];
    volatile double own[4];
    uint id = __builtin_amdgcn_workitem_id_x();
    shared[id] = data[id] / (id + *pointers[id & 1]);
    own[id & 3] = shared[id];
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    for (uint i = 0; i < id % 3; i++)
        data[id] += shared[i] * own[id & 3];
    __atomic_fetch_add((global int *)data + 200, __builtin_amdgcn_readfirstlane(id), __ATOMIC_RELAXED);
}
