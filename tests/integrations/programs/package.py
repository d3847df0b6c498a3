import array
import json
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import gcnc

STORE = """
define amdgpu_kernel void @store(ptr addrspace(1) %out, i64 %wide, i32 %narrow, ptr addrspace(3) %lds, ptr %null) {
  store volatile i64 %wide, ptr addrspace(3) %lds
  %back = load volatile i64, ptr addrspace(3) %lds
  %extended = sext i32 %narrow to i64
  %sum = add i64 %back, %extended
  store i64 %sum, ptr addrspace(1) %out
  ret void
}
"""

# Each work-item stores 100 more than its element of %x, and then adds what it now finds there.
TWICE = """
define amdgpu_kernel void @twice(ptr addrspace(1) %out, ptr addrspace(1) %x, i32 %step) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %i = mul i32 %id, %step
  %out.i = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %x.i = getelementptr i32, ptr addrspace(1) %x, i32 %i
  %first = load i32, ptr addrspace(1) %x.i
  %more = add i32 %first, 100
  store i32 %more, ptr addrspace(1) %out.i
  %second = load i32, ptr addrspace(1) %x.i
  %sum = add i32 %more, %second
  store i32 %sum, ptr addrspace(1) %out.i
  ret void
}
"""


def twice(out, x, step=1, **options):
    gcnc.launch(gcnc.compile(TWICE, "gfx942"), "twice", out, x, step, **{"block": len(out)} | options)


class Memory(unittest.TestCase):
    def test_one_array_twice(self):
        for x in np.arange(3, dtype=np.int32), array.array("i", range(3)):
            twice(x, x)
            self.assertEqual(x.tolist(), [200, 202, 204])

    def test_interleaved_views(self):
        x = np.arange(6, dtype=np.int32)
        twice(x[::2], x[1::2], 2)
        self.assertEqual(x.tolist(), [102, 1, 106, 3, 110, 5])

    def test_reversed_views(self):
        x = np.arange(6, dtype=np.int32)
        twice(x[4::-2], x[::-2], -2)
        self.assertEqual(x.tolist(), [102, 1, 106, 3, 110, 5])

    def test_a_slice_ends_where_it_ends(self):
        x = np.zeros(8, np.int32)
        self.assertRaisesRegex(gcnc.LaunchError, "argument 0", twice, x[:3], np.ones(4, np.int32), block=4)
        self.assertEqual(x[3], 0)

    def test_a_read_only_array_is_only_read(self):
        fixed, out = np.frombuffer(bytes(8), np.int32), np.zeros(2, np.int32)
        twice(out, fixed)
        self.assertEqual(out.tolist(), [100, 100])
        self.assertRaises(gcnc.LaunchError, twice, fixed, out)

    def test_a_check_can_be_skipped(self):
        x = np.zeros(1, np.int32)
        self.assertRaisesRegex(gcnc.LaunchError, "race", twice, x, x, groups=2)
        twice(x, x, groups=2, no_check="race")
        self.assertRaisesRegex(ValueError, "'races'", twice, x, x, no_check="races")

    def test_a_wrong_launch_is_refused(self):
        x = np.zeros(1, np.int32)
        for options in {"groups": 2**32 + 1}, {"block": -1}, {"groups": (1, 1, 1, 1)}, {"limit": 2}, {"lds": 2**20}:
            self.assertRaises(gcnc.LaunchError, twice, x, x, **options)
        code = gcnc.compile(TWICE, "gfx942")
        self.assertRaisesRegex(gcnc.LaunchError, "among.*twice", gcnc.launch, code, "thrice")
        self.assertRaisesRegex(gcnc.LaunchError, "3 arguments", gcnc.launch, code, "twice", x)
        self.assertRaises(gcnc.LaunchError, gcnc.launch, b"no code", "twice")


class Package(unittest.TestCase):
    def test_warnings(self):
        ir = 'declare void @f() "dontcall-warn"="slow"\ndefine void @g() {\n  call void @f()\n  ret void\n}\n'
        self.assertEqual(
            gcnc.compile(ir, "gfx942", format="obj").warnings, ["call to 'f' declared with 'warning' attribute: slow"]
        )

    def launch(self, out):
        return gcnc.launch(gcnc.compile(STORE, "gfx1100"), "store", out, np.int64(2**40), -5, gcnc.Local(8), None)

    def test_every_kind_of_argument(self):
        out = np.zeros((1, 1), np.int64)
        self.assertGreater(self.launch(out).instructions, 4)
        self.assertEqual(out[0, 0], 2**40 - 5)

    def test_a_fault_is_an_exception(self):
        self.assertRaisesRegex(gcnc.LaunchError, "global_store", self.launch, np.zeros(4, np.uint8))

    def test_a_refusal_has_its_place(self):
        with self.assertRaises(gcnc.CompileError) as raised:
            gcnc.compile(STORE.replace("%back,", "%missing,"), "gfx1100")
        self.assertEqual((raised.exception.line, raised.exception.function), (6, "store"))

    def test_every_option_arrives(self):
        options = {"features": "+wavefrontsize64", "code_object_version": 5, "report": "json", "explain": True}
        code = gcnc.compile(STORE.encode(), "gfx1100", format="asm", **options)
        self.assertIn(b".amdhsa_code_object_version 5", code.data)
        self.assertTrue(code.explanation.startswith("store:"))
        (reported,) = json.loads(code.report)["functions"]
        for field, value in code.functions["store"]._asdict().items():
            expected = reported[field]
            self.assertEqual(
                value, expected if not isinstance(expected, dict) else tuple(expected[key] for key in value._fields)
            )
        self.assertEqual(reported["wave_size"], 64)
        self.assertIn(b".AMDGPU.config", gcnc.compile(STORE, "gfx900", triple="amdgcn", format="asm").data)

    def test_threads(self):
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(len(set(pool.map(lambda _: gcnc.compile(STORE, "gfx942").data, range(100)))), 1)


unittest.main()
