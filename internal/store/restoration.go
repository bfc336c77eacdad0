package store

// A Restoration is the checkpoint as it stood at the last compaction, for a host
// that has to be given it with every request. It must not change in between,
// or each request would miss the prompt cache.
type Restoration struct {
	Versioned
	Text string `json:"text"`
	// After is the ID of that compaction.
	After string `json:"after,omitzero"`
}

// Restoration returns the saved checkpoint, which may be empty.
func (s Session) Restoration() Restoration {
	saved, _ := read[Restoration](s.Path("restoration.json")) // without it the summary has to do
	return saved
}

// SaveRestoration saves the checkpoint that follows a compaction, unless another process already has.
func (s Session) SaveRestoration(compaction, text string) error {
	return update(s.Store, s.Path("restoration.json"), func(r *Restoration) {
		if r.After != compaction || compaction == "" {
			r.After, r.Text = compaction, text
		}
	})
}
