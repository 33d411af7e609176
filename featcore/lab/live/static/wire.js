// Reads what `to_json` in view.py writes.

const TYPES = { f8: Float64Array, f4: Float32Array, i2: Int16Array, i4: Int32Array };

export function fromBase64(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

const typedArray = ({ dtype, base64 }) => new TYPES[dtype](fromBase64(base64).buffer);

export function parse(json) {
  return JSON.parse(json, (_, value) => (value?.base64 === undefined ? value : typedArray(value)));
}

export async function loadImage(url) {
  const image = new Image();
  image.src = url;
  await image.decode();
  return createImageBitmap(image);
}
