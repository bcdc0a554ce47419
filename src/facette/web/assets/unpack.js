// Reads what packing.py wrote.

const ARRAY_TYPES = {
  uint8: Uint8Array,
  int32: Int32Array,
  uint32: Uint32Array,
  float32: Float32Array,
};

export async function unpack(text) {
  const letters = atob(text);
  const packed = new Uint8Array(letters.length);
  for (let at = 0; at < packed.length; at++) packed[at] = letters.charCodeAt(at);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());

  let next = 4 + new DataView(bytes.buffer).getUint32(0, true);
  const things = JSON.parse(new TextDecoder().decode(bytes.subarray(4, next)));

  function linked(value) {
    if (value === null || typeof value !== "object") return value;
    if ("@" in value) return things[value["@"]];
    for (const key of Object.keys(value)) value[key] = linked(value[key]);
    return value;
  }

  for (const thing of things) {
    const { kind } = linked(thing);
    if (kind === "array") {
      thing.data = fromPlanes(bytes.subarray(next), thing);
      next += thing.data.byteLength;
    } else if (kind === "jpeg") {
      const file = new Blob([bytes.subarray(next, next + thing.bytes)]);
      thing.data = await createImageBitmap(file, { colorSpaceConversion: "none" });
      next += thing.bytes;
    }
  }
  return things.at(-1);
}

function fromPlanes(planes, { dtype, shape }) {
  const count = shape.reduce((a, b) => a * b);
  const columns = shape.length > 1 ? shape.at(-1) : 1;
  const words = dtype === "uint8" ? new Uint8Array(count) : new Int32Array(count);
  for (let column = 0, from = 0; column < columns; column++) {
    for (let to = column, sum = 0; to < count; to += columns, from++) {
      let step = 0;
      for (let byte = 0; byte < words.BYTES_PER_ELEMENT; byte++) {
        step |= planes[byte * count + from] << (8 * byte);
      }
      sum = (sum + ((step >>> 1) ^ -(step & 1))) | 0;
      words[to] = sum;
    }
  }
  return new ARRAY_TYPES[dtype](words.buffer);
}
