import { KERNELS_WASM } from "./kernels-wasm.js";

const PAGE_BYTES = 1 << 16;
/** The module's stack is below this. */
const FIRST_FREE_BYTE = 1 << 12;

/**
 * The per-cell loops of kernels.cpp. Addresses are byte offsets into the memory, and strides are in cells.
 * @typedef {object} Kernels
 * @property {(current: number, previous: number, cells: number, stride: number, width: number, rowCount: number, gain: number) => void} step
 * @property {(plane: number, stride: number, width: number, rowCount: number, rest: number, bytes: number) => void} shade
 * @property {(values: number, weight: number, width: number, sums: number) => void} addWeighted
 */

/** Undefined if WebAssembly or its SIMD extension is unsupported or disabled. */
const wasmModule = (() => {
  try {
    return new WebAssembly.Module(Uint8Array.from(atob(KERNELS_WASM), (character) => character.charCodeAt(0)));
  } catch {
    return undefined;
  }
})();

/** If false, only whole pictures can be decoded. */
export const HAS_WASM_SIMD = wasmModule !== undefined;

/**
 * Instantiates the kernels with a fixed-size memory, and allocates one zeroed block in it for each of `sizes`.
 * @param {number[]} sizes of the blocks, in bytes
 */
export function createKernels(sizes) {
  if (!wasmModule) throw new Error("key frames and deltas need WebAssembly with SIMD");
  let end = FIRST_FREE_BYTE;
  const addresses = sizes.map((size) => {
    const address = end;
    end += Math.ceil(size / 64) * 64;
    return address;
  });
  const pageCount = Math.ceil(end / PAGE_BYTES);
  const memory = new WebAssembly.Memory({ initial: pageCount, maximum: pageCount });
  const { exports } = new WebAssembly.Instance(wasmModule, { env: { memory } });
  return { kernels: /** @type {Kernels} */ (exports), buffer: memory.buffer, addresses };
}
