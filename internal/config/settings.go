// Package config finds the settings in force and where each came from. Start
// at [Load]. To add a setting, give it a field in [Settings] and a row in fields.
package config

import (
	"time"

	"should-compact/seam"
)

// Settings is the content of a config file, and the result of layering them.
type Settings struct {
	Schema    string    `json:"$schema,omitempty" jsonschema_description:"Lets an editor find this schema; otherwise ignored."`
	Enabled   bool      `json:"enabled,omitempty" jsonschema:"default=true" jsonschema_description:"When false, nothing is vetoed, started, restored or changed."`
	DryRun    bool      `json:"dry_run,omitempty" jsonschema:"default=false" jsonschema_description:"Decide and record, but never veto or start a compaction."`
	Quiet     bool      `json:"quiet,omitempty" jsonschema:"default=false" jsonschema_description:"Show no notices but those of faults."`
	Wall      Limit     `json:"wall,omitempty" jsonschema_description:"The size by which a compaction must have happened. Used exactly."`
	Budget    Budget    `json:"budget,omitempty" jsonschema_description:"The size, or share of the wall, from which a seam is worth compacting at; or an object of those by model."`
	Threshold Threshold `json:"threshold,omitempty" jsonschema:"minimum=0,maximum=10,default=4" jsonschema_description:"The lowest score at which a compaction may pass."`

	Keep         Size  `json:"keep,omitempty" jsonschema_description:"The most tokens that the full checkpoint may take; 0 leaves compactions to the host's summary."`
	Summary      bool  `json:"summary,omitempty" jsonschema:"default=false" jsonschema_description:"Have the host write its summary too, before the full checkpoint."`
	Note         bool  `json:"note,omitempty" jsonschema:"default=false" jsonschema_description:"Have the session's model write a note to itself at each compaction, which nobody waits for."`
	RestoreChars Chars `json:"restore_chars,omitempty" jsonschema:"minimum=0,maximum=10000,default=10000" jsonschema_description:"The short checkpoint is shorter than this; 0 restores nothing."`
	History      bool  `json:"history,omitempty" jsonschema:"default=true" jsonschema_description:"Keep a history of decisions and compactions."`

	Idle     Delay    `json:"idle,omitempty" jsonschema:"default=45s" jsonschema_description:"How long after a turn the plugin compacts; off for never."`
	Cold     bool     `json:"cold,omitempty" jsonschema:"default=false" jsonschema_description:"Compact at a seam, even under the budget, when a prompt finds the prompt cache expired."`
	Cooldown Duration `json:"cooldown,omitempty" jsonschema:"default=10m" jsonschema_description:"The least time between a compaction and one that we start."`

	ModelStrong      string `json:"model_strong,omitempty" jsonschema_description:"The model for a turn near a compaction or stuck on an error."`
	ModelCheap       string `json:"model_cheap,omitempty" jsonschema_description:"The model for a clean, low-risk turn in a small context."`
	ModelLongContext string `json:"model_long_context,omitempty" jsonschema_description:"The model for an evidence-heavy turn."`
	ModelDefault     string `json:"model_default,omitempty" jsonschema_description:"The model for any other turn."`
	Models           Models `json:"models,omitempty" jsonschema_description:"Windows and prices that replace the built-in ones, by part of a model's name."`

	Scorer      string   `json:"scorer,omitempty" jsonschema_description:"A command line that gives a second opinion on an uncertain score."`
	ScorerModel string   `json:"scorer_model,omitempty" jsonschema_description:"A model that gives that opinion on the host's own login, if there is no scorer command."`
	Timeout     Duration `json:"timeout,omitempty" jsonschema:"default=25s" jsonschema_description:"How long the scorer, or a small model, may take."`

	Archive          bool      `json:"archive,omitempty" jsonschema:"default=false" jsonschema_description:"Store a large tool result and show the model a preview."`
	ArchiveOver      Limit     `json:"archive_over,omitempty" jsonschema:"default=2000" jsonschema_description:"The size, in tokens, above which a result is archived."`
	ArchiveMegabytes Megabytes `json:"archive_megabytes,omitempty" jsonschema:"minimum=1,maximum=1000000,default=500" jsonschema_description:"The most that the archive may hold, compressed."`

	Prune          bool       `json:"prune,omitempty" jsonschema:"default=false" jsonschema_description:"Hide tool results that are no longer needed."`
	PruneOnIdle    Strategies `json:"prune_on_idle,omitempty" jsonschema_description:"How to find them at idle."`
	PruneOnTool    Strategies `json:"prune_on_tool,omitempty" jsonschema_description:"How to find them when the agent calls context_pruning."`
	PruneProtect   List       `json:"prune_protect,omitempty" jsonschema_description:"Tools whose results are never pruned: names, patterns, or subagent, todo and should-compact."`
	PruneModel     string     `json:"prune_model,omitempty" jsonschema_description:"The model that analyses the history; by default the session's."`
	PruneFallbacks List       `json:"prune_fallbacks,omitempty" jsonschema_description:"The models to try when those do not answer."`

	CharsPerToken Ratio `json:"chars_per_token,omitempty" jsonschema:"minimum=1,maximum=10,default=4" jsonschema_description:"In OpenCode and pi, sizes the text that the provider has not counted."`

	// Sources maps each key to where its value came from.
	Sources map[string]Source `json:"-"`
}

// DefaultKeep was chosen by playing real sessions: see docs/measurements.md.
const DefaultKeep = 36_000

func defaults() Settings {
	return Settings{
		Enabled: true, Threshold: 4, Keep: DefaultKeep, RestoreChars: maxChars, History: true,
		Idle: Delay(45 * time.Second), Cooldown: Duration(10 * time.Minute), Timeout: Duration(25 * time.Second),
		ArchiveOver: 2000, ArchiveMegabytes: 500,
		PruneOnIdle: Strategies{Dedupe}, PruneOnTool: Strategies{Dedupe, ByModel},
		PruneProtect: List{"subagent", "todo", "should-compact"}, PruneFallbacks: List{"haiku"},
		CharsPerToken: 4, Sources: map[string]Source{},
	}
}

// Off returns the defaults, with everything turned off.
func Off() Settings {
	s := defaults()
	s.Enabled = false
	return s
}

// ModelFor returns the model that the user has given a tier, or "".
func (s Settings) ModelFor(tier seam.Tier) string {
	switch tier {
	case seam.Strong:
		return s.ModelStrong
	case seam.Cheap:
		return s.ModelCheap
	case seam.LongContext:
		return s.ModelLongContext
	}
	return s.ModelDefault
}

// HasScorer reports whether a command or a model is set to give second opinions.
func (s Settings) HasScorer() bool { return s.Scorer != "" || s.ScorerModel != "" }

// Routes reports whether any tier has a model.
func (s Settings) Routes() bool {
	return s.ModelStrong+s.ModelCheap+s.ModelLongContext+s.ModelDefault != ""
}

// A field ties a key to its place in the settings.
type field struct {
	key   string
	value value
	// personal settings run commands, spend money or delete data, so a
	// project's file may not hold them.
	personal bool
	// optIn settings change what the model is sent, so a project's file can turn them off but not on.
	optIn bool
	// group is the heading that it is listed under.
	group Group
}

// A Group is a heading in a list of settings.
type Group string

const (
	timingGroup    Group = "When to compact"
	keepingGroup   Group = "What a compaction keeps"
	switchesGroup  Group = "Switches"
	opinionGroup   Group = "A second opinion"
	routingGroup   Group = "Routing and models"
	archivingGroup Group = "The archive"
	pruningGroup   Group = "Pruning"
)

// Groups returns the headings, with those that most people need first.
func Groups() []Group {
	return []Group{timingGroup, keepingGroup, switchesGroup, opinionGroup, routingGroup, archivingGroup, pruningGroup}
}

func (s *Settings) fields() []field {
	return []field{
		{key: "enabled", group: switchesGroup, value: (*toggle)(&s.Enabled)},
		{key: "dry_run", group: switchesGroup, value: (*toggle)(&s.DryRun)},
		{key: "quiet", group: switchesGroup, value: (*toggle)(&s.Quiet)},
		{key: "wall", group: timingGroup, value: &s.Wall},
		{key: "budget", group: timingGroup, value: &s.Budget},
		{key: "threshold", group: timingGroup, value: &s.Threshold},
		{key: "keep", group: keepingGroup, value: &s.Keep},
		{key: "summary", group: keepingGroup, value: (*toggle)(&s.Summary)},
		{key: "note", group: keepingGroup, value: (*toggle)(&s.Note), personal: true},
		{key: "restore_chars", group: keepingGroup, value: &s.RestoreChars},
		{key: "history", group: switchesGroup, value: (*toggle)(&s.History)},
		{key: "idle", group: timingGroup, value: &s.Idle},
		{key: "cold", group: timingGroup, value: (*toggle)(&s.Cold)},
		{key: "cooldown", group: timingGroup, value: &s.Cooldown},
		{key: "model_strong", group: routingGroup, value: (*text)(&s.ModelStrong), personal: true},
		{key: "model_cheap", group: routingGroup, value: (*text)(&s.ModelCheap), personal: true},
		{key: "model_long_context", group: routingGroup, value: (*text)(&s.ModelLongContext), personal: true},
		{key: "model_default", group: routingGroup, value: (*text)(&s.ModelDefault), personal: true},
		{key: "models", group: routingGroup, value: &s.Models, personal: true},
		{key: "scorer", group: opinionGroup, value: (*text)(&s.Scorer), personal: true},
		{key: "scorer_model", group: opinionGroup, value: (*text)(&s.ScorerModel), personal: true},
		{key: "timeout", group: opinionGroup, value: &s.Timeout},
		{key: "archive", group: archivingGroup, value: (*toggle)(&s.Archive), optIn: true},
		{key: "archive_over", group: archivingGroup, value: &s.ArchiveOver},
		{key: "archive_megabytes", group: archivingGroup, value: &s.ArchiveMegabytes, personal: true},
		{key: "prune", group: pruningGroup, value: (*toggle)(&s.Prune), optIn: true},
		{key: "prune_on_idle", group: pruningGroup, value: &s.PruneOnIdle},
		{key: "prune_on_tool", group: pruningGroup, value: &s.PruneOnTool},
		{key: "prune_protect", group: pruningGroup, value: &s.PruneProtect},
		{key: "prune_model", group: pruningGroup, value: (*text)(&s.PruneModel), personal: true},
		{key: "prune_fallbacks", group: pruningGroup, value: &s.PruneFallbacks, personal: true},
		{key: "chars_per_token", group: routingGroup, value: &s.CharsPerToken},
	}
}
