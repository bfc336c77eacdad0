// Package config finds the settings in force and where each came from. Start
// at [Load]. To add a setting, give it a field in [Settings] and a row in fields.
package config

// Settings is the content of a config file, and the result of layering them.
type Settings struct {
	Schema    string    `json:"$schema,omitempty" jsonschema_description:"Lets an editor find this schema; otherwise ignored."`
	Enabled   bool      `json:"enabled,omitempty" jsonschema:"default=true" jsonschema_description:"When false, nothing is vetoed, started, restored or changed."`
	DryRun    bool      `json:"dry_run,omitempty" jsonschema:"default=false" jsonschema_description:"Decide and record, but never veto or start a compaction."`
	Wall      Limit     `json:"wall,omitempty" jsonschema_description:"The size by which a compaction must have happened. Used exactly."`
	Budget    Budget    `json:"budget,omitempty" jsonschema_description:"The size from which a seam is worth compacting at."`
	Threshold Threshold `json:"threshold,omitempty" jsonschema_description:"The lowest score at which a compaction may pass."`

	RestoreChars Chars `json:"restore_chars,omitempty" jsonschema_description:"A restored checkpoint is shorter than this; 0 restores nothing."`
	History      bool  `json:"history,omitempty" jsonschema:"default=true" jsonschema_description:"Keep a history of decisions and compactions."`

	// Sources maps each key to where its value came from.
	Sources map[string]Source `json:"-"`
}

func defaults() Settings {
	return Settings{Enabled: true, Threshold: 4, RestoreChars: mostChars, History: true, Sources: map[string]Source{}}
}

// A field ties a key to its place in the settings.
type field struct {
	key   string
	value value
	// personal settings run commands, spend money or delete data, so a
	// project's file may not hold them.
	personal bool
}

func (s *Settings) fields() []field {
	return []field{
		{key: "enabled", value: (*toggle)(&s.Enabled)},
		{key: "dry_run", value: (*toggle)(&s.DryRun)},
		{key: "wall", value: &s.Wall},
		{key: "budget", value: &s.Budget},
		{key: "threshold", value: &s.Threshold},
		{key: "restore_chars", value: &s.RestoreChars},
		{key: "history", value: (*toggle)(&s.History)},
	}
}
