import assert from "node:assert/strict";
import { test } from "node:test";

import { format } from "../../../featcore/lab/live/static/format.js";
import { parse } from "../../../featcore/lab/live/static/wire.js";

const ARRAYS = {
  f8: Float64Array.of(0.1, -Infinity, NaN),
  f4: Float32Array.of(0.1, 3e38),
  i2: Int16Array.of(-1, 32767),
  i4: new Int32Array(0),
};

for (const [dtype, array] of Object.entries(ARRAYS)) {
  test(`an array of ${dtype} arrives exactly, however deep it lies`, () => {
    const sent = { cuts: [{ values: { dtype, base64: Buffer.from(array.buffer).toString("base64") } }], slider: null };
    assert.deepEqual(parse(JSON.stringify(sent)), { cuts: [{ values: array }], slider: null });
  });
}

test("numbers are written as the command writes them", () => {
  assert.deepEqual([format(0.75), format(123.44), format(0.9876, "percent")], ["0.750", "123.4", "98.8%"]);
});

test("an undefined rate or count is a dash, and zero is not", () => {
  assert.deepEqual([format(NaN, "percent"), format(NaN, "count"), format(0, "count")], ["–", "–", "0"]);
});
