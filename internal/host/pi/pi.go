// Package pi is the host for the pi coding agent: where it keeps its sessions, how
// to read them, and the extension that relays its events.
package pi

import (
	"cmp"
	"path/filepath"

	"should-compact/internal/compaction"
	"should-compact/internal/host"
	"should-compact/internal/jsonc"
	"should-compact/internal/process"
)

// usualReserve is how many tokens short of the window pi compacts, unless it is set otherwise.
const usualReserve = 16_384

// Host is pi.
type Host struct{}

// Name implements [host.Host].
func (Host) Name() string { return "pi" }

// Title implements [host.Host].
func (Host) Title() string { return "pi" }

// Settings implements [host.Host].
func (Host) Settings(p process.Process, cwd string) host.Settings {
	dir := p.Path(cwd)
	found := findInstallation(p, dir)
	return host.Settings{
		Dir: dir, InstalledIn: found.place, Observe: found.observes, Reserve: usualReserve,
		AutoCompactOff: func() bool { return setting(p, dir, "compaction", "enabled") == "false" },
		Abilities: compaction.Abilities{
			Replaces: true, HandsBack: true, CallsOff: true,
			AddsMessages: true, HidesResults: true, MasksRequests: true,
		},
	}
}

// userDir returns the user's own pi folder.
func userDir(p process.Process) string {
	return p.Path(cmp.Or(p.Getenv("PI_CODING_AGENT_DIR"), filepath.Join(p.Home(), ".pi", "agent")))
}

// configDirs returns the folders of settings and extensions that apply to a project, the one that wins first.
func configDirs(p process.Process, project string) []string {
	return []string{filepath.Join(project, ".pi"), userDir(p)}
}

func settingsFile(configDir string) string { return filepath.Join(configDir, "settings.json") }

// setting returns one of pi's settings, or "". A file that cannot be read is passed over, as pi reports that itself.
func setting(p process.Process, project string, path ...string) string {
	for _, dir := range configDirs(p, project) {
		if settings, err := jsonc.Read(settingsFile(dir)); err == nil && settings.Text(path...) != "" {
			return settings.Text(path...)
		}
	}
	return ""
}
