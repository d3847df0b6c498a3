; error: :3:\d+: error: .*llvm.exp on double needs a library function
define double @exponential(double %x) {
  %r = call double @llvm.exp.f64(double %x)
  ret double %r
}
