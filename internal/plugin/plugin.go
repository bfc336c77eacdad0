// Package plugin turns a plugin that is embedded in the binary into the files
// to install, and tells whether installed ones are current.
package plugin

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"should-compact/internal/jsonc"
)

// patience is how long, in milliseconds, a plugin waits for the binary where
// that holds the host up, and errand where it does not.
const patience, errand = 3000, 30_000

// Files maps relative paths, with slashes, to content.
type Files map[string][]byte

// Render returns the files below a folder of an embedded tree, with the
// placeholders of replace filled in, and binary.js in scriptDir pointing at binary.
func Render(tree fs.FS, root, scriptDir, binary string, replace ...string) Files {
	files, replacer := Files{}, strings.NewReplacer(replace...)
	_ = fs.WalkDir(tree, root, func(path string, _ fs.DirEntry, _ error) error { // an embedded tree cannot fail
		if content, err := fs.ReadFile(tree, path); err == nil {
			files[strings.TrimPrefix(path, root+"/")] = []byte(replacer.Replace(string(content)))
		}
		return nil
	})
	files[scriptDir+"binary.js"] = fmt.Appendf(nil, "// Written by `should-compact install`.\n"+
		"export const binary = %s;\nexport const patience = %d;\nexport const errand = %d;\n", jsonc.Quote(binary), patience, errand)
	return files
}

// Stale counts the files that are missing from a folder or differ there.
func (f Files) Stale(dir string) (count int) {
	for name, want := range f {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); !bytes.Equal(got, want) {
			count++
		}
	}
	return count
}
