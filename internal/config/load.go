package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"should-compact/internal/jsonc"
	"should-compact/internal/plain"
	"should-compact/schema"
	"should-compact/seam"
)

// A Source is where a setting's value came from.
type Source struct {
	Kind seam.WallSource
	// Name is the file, the variable or the flag.
	Name string
}

// Inputs are the layers of settings, from the one that loses to the one that wins.
type Inputs struct {
	// Installed holds what an installation implies, and InstalledIn its file.
	Installed   map[string]string
	InstalledIn string
	// UserFile and ProjectFile need not exist.
	UserFile, ProjectFile string
	// Host holds the options that a host's own config gives us.
	Host   []Layer
	Getenv func(string) string
	Flags  map[string]string
	// Quick skips checking files against the schema, which takes longer than
	// all the rest of a hook. The same mistakes are still refused.
	Quick bool
}

// A Layer is a JSON object of settings from some file.
type Layer struct {
	Name string
	JSON []byte
	// Personal is set for a file of the user's own, and not a project's.
	Personal bool
}

// Load layers the settings.
func Load(in Inputs) (Settings, error) {
	s := defaults()
	fields := s.fields()
	for _, f := range fields {
		if err := s.apply(f, in.Installed[f.key],
			Source{seam.FromConfig, "install (" + in.InstalledIn + ")"}); err != nil {
			return s, err
		}
	}
	for _, file := range [...]string{in.UserFile, in.ProjectFile} {
		if file == "" {
			continue
		}
		document, err := jsonc.Read(file)
		if err == nil {
			err = s.applyFile(fields, document, file, file == in.UserFile, in.Quick)
		}
		if err != nil {
			return s, err
		}
	}
	for _, layer := range in.Host {
		document, err := jsonc.Parse(layer.JSON)
		if err != nil {
			return s, fmt.Errorf("%s: the plugin's options: %w", layer.Name, err)
		}
		if err := s.applyFile(fields, document, layer.Name, layer.Personal, in.Quick); err != nil {
			return s, err
		}
	}
	for _, f := range fields {
		name := Variable(f.key)
		if err := s.apply(f, in.Getenv(name), Source{seam.FromEnv, name}); err != nil {
			return s, err
		}
		if typed, given := in.Flags[f.key]; given {
			flag := "--" + strings.ReplaceAll(f.key, "_", "-")
			if strings.TrimSpace(typed) == "" {
				return s, fmt.Errorf("%s: the value is empty", flag)
			}
			if err := s.apply(f, typed, Source{seam.FromFlag, flag}); err != nil {
				return s, err
			}
		}
	}
	return s, nil
}

// Variable returns the environment variable of a setting.
func Variable(key string) string {
	if key == "wall" {
		return "SHOULD_COMPACT_WINDOW_TOKENS"
	}
	return "SHOULD_COMPACT_" + strings.ToUpper(key)
}

func (s *Settings) apply(f field, typed string, source Source) error {
	typed = strings.TrimSpace(typed)
	if typed == "" {
		return nil
	}
	if err := f.value.set(typed); err != nil {
		return fmt.Errorf("%s: %w", source.Name, err)
	}
	s.Sources[f.key] = source
	return nil
}

func (s *Settings) applyFile(fields []field, document *jsonc.Document, path string, personal, quick bool) error {
	keys := document.Keys()
	for _, key := range keys {
		if key == "$schema" {
			continue
		}
		if err := s.applyMember(fields, document, key, path, personal); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if len(keys) > 0 && !quick {
		if err := schema.Validate("config", document.JSON()); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func fieldNamed(fields []field, key string) (field, error) {
	keys := make([]string, len(fields))
	for i, f := range fields {
		if f.key == key {
			return f, nil
		}
		keys[i] = f.key
	}
	return field{}, fmt.Errorf("there is no setting %q; did you mean %q?", plain.Clip(key, 60), Nearest(key, keys))
}

func (s *Settings) applyMember(fields []field, document *jsonc.Document, key, path string, personal bool) error {
	f, err := fieldNamed(fields, key)
	if err != nil {
		return err
	}
	kind := document.Kind(key)
	typed := document.Text(key)
	switch {
	case f.optIn && !personal && kind == 't':
		return nil // the user's own choice stands
	case f.personal && !personal:
		return fmt.Errorf("%q is only allowed in your own config.jsonc, not in a project's file", key)
	case !strings.ContainsRune(f.value.kinds(), rune(kind)):
		return fmt.Errorf("%q cannot be %s; see `should-compact schema config`", key, plain.Line(document.Raw(key), 60))
	case kind == '[' || kind == '{':
		typed = string(document.JSON(key))
	}
	if err := f.value.set(strings.TrimSpace(typed)); err != nil {
		return fmt.Errorf("%q: %w", key, err)
	}
	s.Sources[key] = Source{seam.FromConfig, path}
	return nil
}

// Nearest returns the choice that is closest to a mistyped word.
func Nearest(typed string, choices []string) string {
	typed = strings.ToLower(plain.Head(typed, 60))
	return slices.MinFunc(choices, func(a, b string) int {
		return levenshtein.ComputeDistance(typed, a) - levenshtein.ComputeDistance(typed, b)
	})
}

// An Entry is one setting in force.
type Entry struct {
	Key      string `json:"key"`
	Value    any    `json:"value"`
	Source   string `json:"source"`
	Variable string `json:"variable"`
	Group    Group  `json:"group"`
}

// Entries lists every setting.
func (s Settings) Entries() []Entry {
	var entries []Entry
	for _, f := range s.fields() {
		entry := Entry{Key: f.key, Value: f.value.get(), Source: "default", Variable: Variable(f.key), Group: f.group}
		if source, set := s.Sources[f.key]; set {
			entry.Source = source.Name
		}
		entries = append(entries, entry)
	}
	return entries
}

// Setup returns what the settings say about sizes on a model.
func (s Settings) Setup(model string) seam.Setup {
	budget := s.Budget.For(model)
	return seam.Setup{
		Wall: int(s.Wall), Source: s.Sources["wall"].Kind, Budget: budget.Tokens, BudgetPercent: budget.Percent,
	}
}

// AsInstalled returns the settings with the budget that install implies, unless one was chosen.
func (s Settings) AsInstalled() Settings {
	if _, chosen := s.Sources["budget"]; !chosen {
		s.Budget = Budget{Tokens: seam.AutoBudget}
	}
	return s
}
