# Takes Julia functions to the GPU by AMDGPU.jl's route, and checks them against the same functions on the host.
# Julia's own LLVM writes the bitcode, gcnc gets the command line of llc, and lld links.
#
#     julia kernels.jl BUILD PROCESSOR FEATURES
using Core: LLVMPtr

const LLVM = string(Base.libllvm_path())
const AMDGPU_KERNEL = 91

function escape_time(x::Float32)
    z = c = complex(x, x / 3)
    for step in 1:40
        abs2(z) > 4 && return step
        z = z * z + c
    end
    return 0
end

smooth(x::Float32) = (@inline exp(x)) + (@inline cbrt(x))
smooth(x::Float64) = (@inline exp2(x)) + evalpoly(x, (4.0, 0.5, 1.0))
halves(x::Float32) = Float32(max(Float16(x), Float16(0.25)) * Float16(3))
scramble(x::UInt64) = (widemul(x, 0x9e3779b97f4a7c15) >> 61) % UInt64 ⊻ bitrotate(bswap(x), count_ones(x)) ÷ 1000
pick(x::UInt64) = @inbounds (x, x >> 3, ~x, x * x, x % 7)[x % 5 % Int + 1]

function kernel(f, out::LLVMPtr{Out,1}, in::LLVMPtr{In,1}) where {Out,In}
    lane = ccall("llvm.amdgcn.workitem.id.x", llvmcall, UInt32, ()) + 1
    unsafe_store!(reinterpret(Ptr{Out}, out), (@inline f(unsafe_load(reinterpret(Ptr{In}, in), lane))), lane)
    return
end

function write_bitcode(path, f, In, Out)
    parameters = Base.CodegenParams(safepoint_on_entry=false, gcstack_arg=false, debug_info_kind=Cint(2))
    instance = Core.Compiler.specialize_method(Base._which(Tuple{typeof(kernel),typeof(f),LLVMPtr{Out,1},LLVMPtr{In,1}}))
    dump = Ref((C_NULL, C_NULL))
    @ccall jl_get_llvmf_defn(dump::Ptr{Cvoid}, instance::Any, Base.get_world_counter()::UInt, false::Bool, true::Bool,
                             parameters::Base.CodegenParams)::Cvoid
    entry = dump[][2]
    unit = @ccall LLVM.LLVMGetGlobalParent(entry::Ptr{Cvoid})::Ptr{Cvoid}
    wrapper = @ccall LLVM.LLVMGetNextFunction(entry::Ptr{Cvoid})::Ptr{Cvoid}  # for calls from the host
    @ccall LLVM.LLVMDeleteFunction(wrapper::Ptr{Cvoid})::Cvoid
    @ccall LLVM.LLVMSetTarget(unit::Ptr{Cvoid}, "amdgcn-amd-amdhsa"::Cstring)::Cvoid
    @ccall LLVM.LLVMSetFunctionCallConv(entry::Ptr{Cvoid}, AMDGPU_KERNEL::Cuint)::Cvoid
    @ccall LLVM.LLVMSetValueName(entry::Ptr{Cvoid}, "kernel"::Cstring)::Cvoid
    @ccall LLVM.LLVMWriteBitcodeToFile(unit::Ptr{Cvoid}, path::Cstring)::Cint
end

function check(f, inputs)
    build, processor, features = ARGS
    expected = f.(inputs)
    write_bitcode("in.bc", f, eltype(inputs), eltype(expected))
    llc = `$build/gcnc in.bc -mtriple=amdgcn-amd-amdhsa -mcpu=$processor -mattr=$features --relocation-model=pic`
    run(`$llc -filetype=obj -o out.o`)
    run(`ld.lld-22 -shared out.o -o code`)
    write("in", inputs)
    write("out", zero(expected))
    run(`$build/gcnc-sim code kernel --groups 1 --block $(length(inputs)) buf:out:out buf:in`)
    results = reinterpret(eltype(expected), read("out"))
    agrees = eltype(expected) <: Integer ? (==) : (a, b) -> isapprox(a, b, rtol=8eps(typeof(a)))
    all(agrees.(results, expected)) || error("$f gives $results, not $expected")
    println("$f is right")
end

if abspath(PROGRAM_FILE) == @__FILE__
    check(escape_time, collect(range(-1.5f0, 0.5f0, 64)))
    check(smooth, collect(range(0.1f0, 9f0, 64)))
    check(smooth, collect(range(-9.0, 9.0, 64)))
    check(halves, collect(range(-1f0, 2f0, 64)))
    check(scramble, hash.(1:64))
    check(pick, hash.(1:64))
end
