// Finds the binary in the package for this platform.
import { createRequire } from "node:module";

export const platformPackage = `should-compact-${process.platform}-${process.arch}`;
const fileName = process.platform === "win32" ? "should-compact.exe" : "should-compact";

/** Returns its path, or undefined if that package is not installed. */
export function findBinary() {
  try {
    return createRequire(import.meta.url).resolve(`${platformPackage}/${fileName}`);
  } catch {
    return undefined;
  }
}
