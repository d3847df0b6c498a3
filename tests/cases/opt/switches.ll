; targets: gfx600 gfx942 gfx1100

; let: table = {1: 10, 2: 10, 3: 10, 5: 20, 6: 30, 9: 20, 12: 40, 13: 50, 40: 60, 41: 60, -1: 70}
; run: out(i32, [table.get(i - 1, i) for i in range(64)]), block=64
define amdgpu_kernel void @tree_with_ranges_and_shared_targets(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %x = sub i32 %id, 1
  switch i32 %x, label %done [
    i32 41, label %f  i32 1, label %a  i32 2, label %a  i32 3, label %a  i32 5, label %b  i32 6, label %c
    i32 9, label %b  i32 12, label %d  i32 13, label %e  i32 40, label %f  i32 -1, label %g  i32 20, label %done
  ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
d:
  br label %done
e:
  br label %done
f:
  br label %done
g:
  br label %done
done:
  %r = phi i32 [%id, %entry], [%id, %entry], [10, %a], [20, %b], [30, %c], [40, %d], [50, %e], [60, %f], [70, %g]
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; run: out(i32, [[7, 8, 9, 9][i % 4] for i in range(64)]), block=64
define amdgpu_kernel void @every_value_has_a_case_and_a_return(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = trunc i32 %id to i2
  switch i2 %x, label %never [i2 0, label %a  i2 1, label %b  i2 2, label %c  i2 3, label %c]
a:
  store i32 7, ptr addrspace(1) %p
  ret void
b:
  store i32 8, ptr addrspace(1) %p
  ret void
c:
  store i32 9, ptr addrspace(1) %p
  ret void
never:
  unreachable
}
