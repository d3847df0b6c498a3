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


class Package(unittest.TestCase):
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
