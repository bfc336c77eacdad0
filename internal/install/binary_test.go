package install

import "testing"

func TestOnlyAScriptOfWindowsNeedsAShell(t *testing.T) {
	for program, want := range map[string]bool{
		`C:\npm\should-compact.cmd`: true, `C:\npm\should-compact.CMD`: true, `C:\bin\should-compact.exe`: false, "/bin/should-compact": false,
	} {
		if needsShell(program) != want {
			t.Errorf("%s: want %t", program, want)
		}
	}
}
