// Wraps one file in a zip, since the API takes nothing else. The file is not compressed.

const NAME_IS_UTF8 = 0x800;
const FIRST_OF_JANUARY_1980 = 0x21;
const ZIP_VERSION = 20;

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? 0xedb88320 ^ (crc >>> 1) : crc >>> 1;
  return crc;
});

const crc32 = (bytes) => ~bytes.reduce((crc, byte) => CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8), ~0);
const short = (number) => [number & 255, (number >>> 8) & 255];
const long = (number) => [...short(number), ...short(number >>> 16)];

/** Gives a Blob of a zip that holds these bytes under this name. */
export function zipOne(fileName, bytes) {
  const name = new TextEncoder().encode(fileName);
  const about = [
    ...[ZIP_VERSION, NAME_IS_UTF8, 0, 0, FIRST_OF_JANUARY_1980].flatMap(short),
    ...[crc32(bytes), bytes.length, bytes.length].flatMap(long),
    ...[name.length, 0].flatMap(short),
  ];
  const header = [...long(0x04034b50), ...about, ...name];
  const directory = [...long(0x02014b50), ...short(ZIP_VERSION), ...about, ...Array(14).fill(0), ...name];
  const end = [
    ...long(0x06054b50),
    ...[0, 0, 1, 1].flatMap(short),
    ...[directory.length, header.length + bytes.length].flatMap(long),
    ...short(0),
  ];
  return new Blob([Uint8Array.from(header), bytes, Uint8Array.from([...directory, ...end])]);
}
