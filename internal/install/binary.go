package install

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Naming says how an installation names the binary.
type Naming uint8

// The namings.
const (
	// DefaultNaming is [ByName] in a project's shared file and where that was chosen before, and otherwise [ByPath].
	DefaultNaming Naming = iota
	ByPath
	ByName // to be found on the PATH
)

// Binary returns what to register in place of an earlier binary, which may be "". A path must
// still work tomorrow, so the plan copies a binary that is about to be deleted to the state folder.
func (p *Plan) Binary(request Request, earlier string) (string, error) {
	if request.Naming == ByName || request.Naming == DefaultNaming && (request.Scope == Project || earlier == Product) {
		return Product, nil
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if !temporary(self) {
		return stableName(self), nil
	}
	content, err := os.ReadFile(self)
	if err != nil {
		return "", err
	}
	path := filepath.Join(request.StateDir, "bin", Product)
	if filepath.Separator == '\\' {
		path += ".exe"
	}
	err = p.write(path, content)
	p.Steps[len(p.Steps)-1].executable = true
	return path, err
}

// temporary recognises the go command's work folders and its build cache, and the cache of npx.
func temporary(path string) bool {
	folder, slashed := filepath.Base(filepath.Dir(path)), filepath.ToSlash(path)
	inGoCache := len(folder) == 66 && strings.HasSuffix(folder, "-d")
	return inGoCache || strings.Contains(slashed, "/go-build") || strings.Contains(slashed, "/_npx/")
}

// Describe returns a registered binary in words.
func Describe(binary string) string {
	if binary == Product {
		return "the " + Product + " that is on the PATH"
	}
	return binary
}

// Exists reports whether a registered binary can be started.
func Exists(binary string) bool {
	_, err := exec.LookPath(binary)
	return err == nil
}

// IsOnPath reports whether the bare name finds a binary, and will do so after this run.
func IsOnPath() bool {
	found, err := exec.LookPath(Product)
	return err == nil && !temporary(found)
}

// WarnIfNotOnPath returns a paragraph for a plan's report, or "".
func WarnIfNotOnPath() string {
	if !IsOnPath() {
		return "\nWarning: there is no " + Product + " on the PATH, so nothing happens until you put it there.\n"
	}
	if found, _ := exec.LookPath(Product); needsShell(found) { // it has just been found
		return "\nWarning: " + shimFault(found) + ". To mend that, " + shimFix() + ".\n"
	}
	return ""
}

// needsShell reports whether a program is a script of Windows, which is all that npm puts on the PATH there.
func needsShell(program string) bool {
	return slices.Contains([]string{".cmd", ".bat", ".ps1"}, strings.ToLower(filepath.Ext(program)))
}

func shimFault(shim string) string {
	return "the PATH leads to " + shim + ", which a plugin cannot start, as it uses no shell"
}

func shimFix() string {
	self, _ := os.Executable() // the fix is still of use without it
	return "copy " + cmp.Or(self, Product+".exe") + " to a folder that comes earlier in the PATH, " +
		"or run `should-compact install --on-path=false`"
}

// stableName prefers the link that the program was started through: a package
// manager keeps the link and replaces the versioned folder behind it.
func stableName(self string) string {
	found, lookErr := exec.LookPath(os.Args[0])
	link, absErr := filepath.Abs(found)
	if lookErr != nil || absErr != nil || !sameFile(link, self) {
		return self
	}
	return link
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
