// The files that the visitor has added, kept in their browser under ids that only this tab knows.
//
// Tabs share the store. Each file has the claims of those that use it, and goes with the last one.

import { noteKept, store, stored } from "./storage.js";

const KEEP_MS = 24 * 3600 * 1000; // for a claim whose tab has closed
const RENEW_MS = 10 * 60 * 1000;
const ARRIVAL_MS = 5000; // after which a file that the record does not name counts as refused
const CRC = Uint32Array.from({ length: 256 }, (_, n) => {
  for (let bit = 0; bit < 8; bit++) n = n & 1 ? 0xedb88320 ^ (n >>> 1) : n >>> 1;
  return n;
});

// A duplicated tab copies what is stored, so the tab's name is there only from one page to the next.
const tab = stored("tab") || Math.random().toString(36).slice(2);
store("tab", "");
addEventListener("pagehide", () => store("tab", tab));

const inMemory = new Map(); // enough, where storage is denied or full, for all but a reload
const onDisk = new Map(); // the visitor's own files, for one whose upload outlasts its arrival
const arriving = new Set();
let inUse; // unknown until the server has the record
let storing = Promise.resolve();
const database = new Promise((resolve) => {
  const opening = indexedDB.open("featcore");
  opening.onupgradeneeded = () => ["files", "used"].forEach((name) => opening.result.createObjectStore(name));
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => resolve();
}).catch(() => {});

async function transact(act) {
  try {
    const transaction = (await database).transaction(["files", "used"], "readwrite");
    const request = act(transaction.objectStore("files"), transaction.objectStore("used"));
    await new Promise((done, fail) => Object.assign(transaction, { oncomplete: done, onabort: fail }));
    return request?.result ?? true;
  } catch {
    return false;
  }
}

function inTurn(act) {
  return (storing = storing.then(act).catch(() => {}));
}

// As `File.of` in uploads.py. A classroom's plain http has no crypto.subtle.
function idOf(bytes) {
  let crc = -1;
  for (let i = 0; i < bytes.length; i++) crc = CRC[(crc ^ bytes[i]) & 255] ^ (crc >>> 8);
  return `${bytes.length}-${~crc >>> 0}`;
}

export function keepFile(file) {
  return inTurn(async () => {
    if (file.size > 100 * 2 ** 20) return;
    const bytes = new Uint8Array(await file.arrayBuffer());
    const id = idOf(bytes);
    inMemory.set(id, new Blob([bytes]));
    if (file instanceof File) onDisk.set(id, file);
    arriving.add(id);
    setTimeout(() => arriving.delete(id) && tidyFiles(), ARRIVAL_MS);
    await put(id, bytes);
  });
}

export async function hasFile(id) {
  await storing;
  return inMemory.has(id);
}

export async function findFile({ name, id }) {
  await storing;
  const bytes = await read(id);
  return bytes && new File([bytes], name);
}

// Bytes that have been damaged are as good as none.
async function read(id) {
  const fromBlob = async (blob) => new Uint8Array(await blob?.arrayBuffer().catch(() => {}));
  const places = [() => fromBlob(inMemory.get(id)), () => transact((files) => files.get(id)), () => fromBlob(onDisk.get(id))];
  for (const place of places) {
    const bytes = await place();
    if (bytes instanceof Uint8Array && idOf(bytes) === id) return bytes;
  }
}

// As bytes, since WebKit stores no Blob in a private window.
function put(id, bytes) {
  return transact((files, used) => {
    files.put(bytes, id);
    used.get(id).onsuccess = ({ target }) => used.put({ ...claimsIn(target.result), [tab]: Date.now() }, id);
  });
}

// An earlier release left one time for all tabs.
const claimsIn = (value) => (typeof value === "number" ? { unknown: value } : value);

// `ids` are those that the record names, if that has changed.
export function tidyFiles(ids) {
  return inTurn(async () => {
    if (ids) inUse = new Set(ids);
    for (const id of inUse ?? []) arriving.delete(id);
    const isOurs = (id) => inUse?.has(id) || arriving.has(id);
    const kept = new Set();
    await transact((files, used) => {
      used.openCursor().onsuccess = ({ target: { result: cursor } }) => {
        if (!cursor) return;
        const claims = { ...claimsIn(cursor.value) };
        if (isOurs(cursor.key)) Object.assign(claims, { [tab]: Date.now(), unknown: 0 });
        else if (inUse) delete claims[tab];
        const live = Object.entries(claims).filter(([, time]) => time > Date.now() - KEEP_MS);
        if (live.length) kept.add(cursor.key) && cursor.update(Object.fromEntries(live));
        else [files, used].forEach((each) => each.delete(cursor.key));
        cursor.continue();
      };
    });
    for (const id of inMemory.keys()) if (!isOurs(id)) inMemory.delete(id);
    let isAllKept = Boolean(await database);
    for (const id of [...(inUse ?? [])].filter((each) => !kept.has(each))) {
      const bytes = await read(id);
      if (bytes) inMemory.set(id, new Blob([bytes]));
      if (bytes && !(await put(id, bytes))) isAllKept = false;
    }
    noteKept("files", isAllKept);
    document.documentElement.classList.toggle("has-files", kept.size > 0);
  });
}

export function eraseFiles() {
  return inTurn(() => {
    for (const each of [inMemory, onDisk, arriving]) each.clear();
    return transact((files, used) => void [files.clear(), used.clear()]);
  });
}

tidyFiles(); // what has expired goes before anything can ask for it
setInterval(tidyFiles, RENEW_MS);
