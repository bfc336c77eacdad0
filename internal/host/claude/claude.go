// Package claude is the host for Claude Code: where it keeps its files, how to
// read its transcripts and settings, and how to register with it.
package claude

import (
	"cmp"

	"should-compact/internal/compaction"
	"should-compact/internal/host"
	"should-compact/internal/install"
	"should-compact/internal/process"
)

// toolPrefix names the MCP server "context" of our plugin.
const toolPrefix = "mcp__plugin_" + install.Product + "_context__"

// Host is Claude Code.
type Host struct{}

// Name implements [host.Host].
func (Host) Name() string { return "claude" }

// Title implements [host.Host].
func (Host) Title() string { return "Claude Code" }

// Settings implements [host.Host]. The project is the folder that the client was
// started in. cwd follows the agent's cd commands, so it is the second choice.
func (Host) Settings(p process.Process, cwd string) host.Settings {
	dir := p.Path(cmp.Or(p.Getenv("CLAUDE_PROJECT_DIR"), cwd))
	s := readSettings(p, dir)
	path, observe := s.installed()
	refresh := ""
	if path == "" {
		var id string
		if id, path = s.marketplacePlugin(); id != "" {
			refresh = "claude plugin marketplace update && claude plugin update " + id
		}
	}
	return host.Settings{
		Dir: dir, InstalledIn: path, Observe: observe, ToolPrefix: toolPrefix, Variables: s.userVariables(),
		ShowsOurStatus: s.showsOurStatus(), AutoCompactOff: s.autoCompactOff, RefreshCommand: refresh,
		Reserve: compactionReserve, CompactsLargeWindowsEarly: true,
		LeastStart: lowestWindow - compactionReserve, Hooks: s, Veto: s,
		Abilities: compaction.Abilities{
			HookFollows: true, Replaces: true, HandsBack: true,
			SummarisesMidTurn: true, CallsOff: true, PutsAfterSummary: true, AddsMessages: true,
			RoutesEachStep: true, CallsOwnModel: true, WritesLate: true,
		},
	}
}
