; error: :5:.*a global variable in private or buffer memory is not supported
@counter = addrspace(5) global i32 3

define amdgpu_kernel void @count() {
  store i32 1, ptr addrspace(5) @counter
  ret void
}
