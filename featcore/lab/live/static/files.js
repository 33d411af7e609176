// The files that the visitor has added, kept in their browser under ids that only this tab knows.

const KEEP_MS = 3 * 24 * 3600 * 1000; // after its last use
const CRC = Uint32Array.from({ length: 256 }, (_, n) => {
  for (let bit = 0; bit < 8; bit++) n = n & 1 ? 0xedb88320 ^ (n >>> 1) : n >>> 1;
  return n;
});

const inMemory = new Map(); // enough, where storage is denied or full, for all but a reload
let storing = Promise.resolve();
const database = new Promise((resolve) => {
  const opening = indexedDB.open("featcore");
  opening.onupgradeneeded = () => ["files", "used"].forEach((name) => opening.result.createObjectStore(name));
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => resolve();
}).catch(() => {});

async function transact(act) {
  const transaction = (await database)?.transaction(["files", "used"], "readwrite");
  if (!transaction) return;
  const request = act(transaction.objectStore("files"), transaction.objectStore("used"));
  await new Promise((done) => (transaction.oncomplete = transaction.onabort = done));
  return request?.result;
}

// As `File.of` in uploads.py. A classroom's plain http has no crypto.subtle.
function idOf(bytes) {
  let crc = -1;
  for (let i = 0; i < bytes.length; i++) crc = CRC[(crc ^ bytes[i]) & 255] ^ (crc >>> 8);
  return `${bytes.length}-${~crc >>> 0}`;
}

export function keepFile(file) {
  const keep = async () => {
    const bytes = new Uint8Array(await file.arrayBuffer());
    const id = idOf(bytes);
    inMemory.set(id, new Blob([bytes]));
    // As bytes, since WebKit stores no Blob in a private window.
    await transact((files, used) => void [files.put(bytes, id), used.put(Date.now(), id)]);
  };
  if (file.size <= 100 * 2 ** 20) storing = storing.then(keep).catch(() => {});
}

export async function findFile({ name, id }) {
  await storing;
  const blob = inMemory.get(id) ?? (await transact((files) => files.get(id)));
  return blob && new File([blob], name);
}

// `isInUse` is asked about each id. Other tabs' files go once nobody has used them for a while.
export function tidyFiles(isInUse) {
  return transact((files, used) => {
    used.openCursor().onsuccess = ({ target: { result: cursor } }) => {
      if (!cursor) return;
      if (isInUse(cursor.key)) cursor.update(Date.now());
      else if (cursor.value < Date.now() - KEEP_MS) [files, used].forEach((store) => store.delete(cursor.key));
      cursor.continue();
    };
  });
}
