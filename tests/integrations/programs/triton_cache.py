from triton_kernels import build, softmax

import gcnc.triton


def code():
    return build(softmax, "*fp32 *fp32 i32", "gfx942", BLOCK=256).asm["hsaco"]


stock = code()
gcnc.triton.enable()
own = code()
assert b"LLD" in stock and b"LLD" not in own
assert b"triton_kernels.py" in own, "the line table is missing"
assert code() == own
gcnc.triton.disable()
assert code() == stock
