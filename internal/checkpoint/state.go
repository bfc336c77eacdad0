package checkpoint

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"should-compact/internal/plain"
	"should-compact/internal/shell"
	"should-compact/session"
)

// maxItems bounds each list while a session is read, far above what is shown.
const maxItems = 2000

// state is how things stand, as far as the session shows.
type state struct {
	dir    string
	branch Item
	// reportedBranch is the one that the host last named. A command can commit elsewhere, as in a worktree.
	reportedBranch string
	commits        []Item
	// lastCommit is the line of the latest, whether or not its hash is known.
	lastCommit int
	// lastEdit is the line of the latest change to a file.
	lastEdit int
	edited   editedFiles
	tasks    []task
	jobs     []job
	// read are the files that were read last, and not edited since.
	read []fileRead

	planning         bool
	planFile         Item
	planInstructions *entry
	// loaded are the tools that loader has made available.
	loaded []string
	loader string
	// tools has the first action of each that was called.
	tools map[string]session.Action
	// These have the oldest first, and one of each name.
	skills, rules, standing []*entry
	// lists are the latest results of the tools that keep tasks in a form of their own.
	lists []*entry
}

type task struct {
	session.Task
	line int
	// numbered is set when the host has given it its ID.
	numbered bool
}

type job struct {
	session.Job
	line int
}

type fileRead struct {
	path, lines string
	line        int
}

func (s *state) addStep(step *session.Step) {
	s.dir = cmp.Or(step.Dir, s.dir)
	if step.Branch != "" && step.Branch != "HEAD" && step.Branch != s.reportedBranch {
		s.reportedBranch = step.Branch
		s.branch = Item{Text: step.Branch, Line: step.Line}
	}
	switch {
	case step.Kind == session.Notice:
		s.endJob(step.Text)
	case step.Kind == session.Directive && step.Sender != session.FromHook:
		s.jobs = slices.DeleteFunc(s.jobs, func(j job) bool {
			// A wake-up's prompt may be sent in other words than it was set with.
			fired := strings.TrimSpace(j.Prompt) == step.Text || strings.HasPrefix(j.Prompt, "<<")
			return j.Once && fired
		})
	}
}

func (s *state) endJob(id string) {
	s.jobs = slices.DeleteFunc(s.jobs, func(j job) bool {
		name, _, _ := strings.Cut(id, "@")
		return j.ID == id || j.Kind == session.TeammateJob && (j.ID == name || id == session.AllTeammates)
	})
}

func (s *state) addCall(call *session.Call, effect shell.Effect, c *callSummary) {
	const maxRead = 8
	if s.tools == nil {
		s.tools = map[string]session.Action{}
	}
	if len(s.tools) < maxItems && call.Loads == nil {
		s.tools[call.Tool] = cmp.Or(s.tools[call.Tool], call.Action)
	}
	forgetRead := func(path string) {
		s.read = slices.DeleteFunc(s.read, func(f fileRead) bool { return f.path == path })
	}
	if c.action == session.Read && c.isFolded {
		forgetRead(c.target)
		s.read = appendCapped(s.read, fileRead{c.target, c.sighting.lines(), call.Line}, maxRead)
	}
	for _, path := range changedBy(call, effect) {
		forgetRead(path)
		s.edited.add(path, call.Line)
		s.lastEdit = call.Line
	}
	if effect.Did&shell.Format != 0 {
		s.lastEdit = call.Line
	}
	s.addCommit(call, effect)
	if call.Outcome != session.Done {
		return
	}
	for _, id := range call.Stops {
		s.endJob(id)
	}
	if call.Starts.Kind != "" {
		s.endJob(call.Starts.ID)
		s.jobs = appendCapped(s.jobs, job{call.Starts, call.Line}, maxItems)
	}
	for _, tool := range call.Loads {
		s.loader = call.Tool
		s.loaded = appendCapped(slices.DeleteFunc(s.loaded, func(old string) bool { return old == tool }), tool, 40)
	}
	switch call.Action {
	case session.Checklist:
		s.updateTasks(call)
	case session.EnterPlan, session.OfferPlan:
		s.planning = call.Action == session.EnterPlan
	case session.DraftPlan:
		s.planFile = Item{Text: call.Target, Line: call.Line}
	}
}

func (s *state) updateTasks(call *session.Call) {
	if call.AllTasks {
		s.tasks = nil
	}
	find := func(id string) int { return slices.IndexFunc(s.tasks, func(t task) bool { return t.ID == id }) }
	updates := call.Tasks
	if at := find(call.Reworded.ID); at >= 0 && call.Reworded.ID != "" {
		updates = []session.Task{call.Reworded}
		updates[0].State = s.tasks[at].State
	}
	for _, update := range updates {
		at := find(update.ID)
		if at < 0 && update.Title != "" {
			s.tasks = appendCapped(s.tasks, task{update, call.Line, !call.AllTasks}, maxItems)
		} else if at >= 0 {
			t := &s.tasks[at]
			t.State, t.Title = update.State, cmp.Or(update.Title, t.Title)
			if update.Description != "" {
				t.Description, t.line = update.Description, call.Line
			}
		}
	}
	s.tasks = slices.DeleteFunc(s.tasks, func(t task) bool { return t.State == session.Closed })
}

func (s *state) noteList(tool string, line int, result string) {
	const maxLists = 6
	latest := &entry{kind: listItem, line: line, title: "The latest result of a tool", about: tool, text: result}
	latest.size = len(result)
	latest.shorten(maxHeldResult)
	s.lists = appendCapped(slices.DeleteFunc(s.lists, func(e *entry) bool { return e.about == tool }), latest, maxLists)
}

func (s *state) addCommit(call *session.Call, effect shell.Effect) {
	committed := effect.Did&shell.Commit != 0
	switch {
	case effect.Rewrites == shell.History:
		s.commits = nil
	case effect.Rewrites == shell.LastCommit && committed:
		s.commits = slices.DeleteFunc(s.commits, func(c Item) bool { return c.Line == s.lastCommit })
	}
	if !committed {
		return
	}
	s.lastCommit = call.Line
	if name, _, _ := strings.Cut(strings.TrimPrefix(effect.Commit, "["), " "); name != "" && name != "detached" {
		s.branch = Item{Text: name, Line: call.Line}
	}
	// A commit whose hash was not shown identifies nothing.
	if line := cmp.Or(effect.Commit, loggedCommit(call.Output)); line != "" {
		commit := Item{Text: stored.line(line, 130), Line: call.Line, Source: call.ID}
		s.commits = appendCapped(s.commits, commit, maxItems)
	}
}

// loggedCommit returns the first "hash subject" line, which is how a git log after a quiet commit shows it.
func loggedCommit(output string) string {
	for line := range strings.Lines(plain.Head(output, 4000)) {
		hash, _, found := strings.Cut(line, " ")
		if found && len(hash) >= 7 && strings.Trim(hash, "0123456789abcdef") == "" {
			return line
		}
	}
	return ""
}

func (s *state) addAttachment(a session.Attachment, line int) {
	const maxDocuments = 40
	e := &entry{kind: document, line: line, id: lineID(line), about: a.Name, text: a.Text, size: len(a.Text)}
	e.shorten(maxHeldText / 4)
	replace := func(list []*entry, title string) []*entry {
		e.title = title
		list = slices.DeleteFunc(list, func(old *entry) bool { return old.about == a.Name })
		if a.Text == "" {
			return list
		}
		return appendCapped(list, e, maxDocuments)
	}
	switch a.Kind {
	case session.Instructions:
		s.skills = replace(s.skills, "A skill or command that was loaded")
	case session.FolderRules:
		s.rules = replace(s.rules, "Rules that came with a file")
	case session.Standing:
		s.standing = replace(s.standing, "The client's instructions")
	case session.PlanModeOn, session.PlanModeOff:
		s.planning = a.Kind == session.PlanModeOn
		if a.Name != "" {
			s.planFile = Item{Text: a.Name, Line: line}
		}
		if a.Text != "" {
			e.title, e.about = "The client's instructions", "plan mode"
			s.planInstructions = e
		}
	}
}

// editedFiles has the line at which each was last changed, which is zero for a subagent's.
type editedFiles struct {
	lines map[string]int
	// latest maps a file's name to the last path that had it.
	latest map[string]string
}

func (e *editedFiles) add(path string, line int) {
	if e.lines == nil {
		e.lines, e.latest = map[string]int{}, map[string]string{}
	}
	// A command names by a relative path a file that a tool names in full.
	if known := e.latest[plain.Base(path)]; endsInPath(known, path) {
		path = known
	}
	e.lines[path], e.latest[plain.Base(path)] = max(line, e.lines[path]), path
}

// list returns the files, the one that was changed last at the end.
func (e *editedFiles) list() (items []Item) {
	for _, path := range slices.SortedFunc(maps.Keys(e.lines), func(a, b string) int {
		return cmp.Or(e.lines[a]-e.lines[b], strings.Compare(a, b))
	}) {
		items = append(items, Item{Text: path, Line: e.lines[path]})
	}
	return items
}

// appendCapped appends to a list, dropping its oldest item when it is full.
func appendCapped[T any](list []T, item T, limit int) []T {
	return append(list[max(len(list)+1-limit, 0):], item)
}
