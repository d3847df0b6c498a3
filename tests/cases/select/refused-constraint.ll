; targets: gfx1100
; error: :4:.*the inline assembly constraint "=a" cannot be met on gfx1100
define i32 @accumulator() {
  %value = call i32 asm "", "=a"()
  ret i32 %value
}
