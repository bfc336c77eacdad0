package checkpoint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"should-compact/internal/plain"
	"should-compact/internal/workspace"
	"should-compact/session"
)

// This file lists how things stand.

// maxListed is the most lines that one list has. Its first go.
const maxListed = 100

type overview []*entry

func (o *overview) say(title, text string) {
	if text != "" {
		*o = append(*o, &entry{kind: listItem, title: title, text: text})
	}
}

func (o *overview) list(title string, lines []string) {
	if left := len(lines) - maxListed; left > 0 {
		lines = append([]string{fmt.Sprintf("[%d more are left out]", left)}, lines[left:]...)
	}
	if len(lines) > 0 {
		o.say(title, "  "+strings.Join(lines, "\n  "))
	}
}

func (p *page) howThingsStand() (o overview) {
	r, s := p.record, &p.record.state
	o.say("Working folder, from which relative paths start", s.dir)
	if p.Project != nil && p.Project.Git != nil {
		o.addGit(p.Project.Git, p.quoter)
	} else {
		o.say("Branch, as last seen", s.branch.Text)
	}
	o.list("Files edited in this session", p.byFolder(s.edited.list()))
	var read []string
	for _, file := range s.read {
		read = append(read, p.line(withoutFolder(file.path, s.dir), 300)+file.lines)
	}
	if !p.isShort { // a host names them after its summary
		o.list("Files read lately", read)
	}
	o.list("The latest run of each check, oldest first", r.checks.lines(p.quoter, s.lastEdit))
	o.say("The plan's file", s.planFile.Text)
	if p.Handover != nil { // the rest is only true of the session's own client
		return o
	}
	if s.planning {
		o.say("Plan mode", "on, so change nothing but the plan until the user approves it")
	}
	o.say("Tools to load again with "+p.line(s.loader, 80)+" before use", strings.Join(s.loaded, ", "))
	return o
}

func (o *overview) addGit(git *workspace.Git, q quoter) {
	eachOnALine := func(texts []string) (lines []string) {
		for _, text := range texts {
			lines = append(lines, plain.Clip(strings.ReplaceAll(q.withoutSecrets(text), "\n", `\n`), 300))
		}
		return lines
	}
	o.say("Branch, from git just now", git.Branch)
	o.say("Under way, and not finished", git.UnderWay)
	o.list("Its commits since the session began, oldest first", eachOnALine(git.Commits))
	o.list("Uncommitted files", eachOnALine(git.Uncommitted))
	if git.Uncompared > 0 {
		o.say("Not compared, as git would have to run a filter", plain.Count(git.Uncompared, "file"))
	}
	if git.HidesUntracked {
		o.say("Untracked files", "git is set not to list them")
	}
	if git.Uncommitted == nil && git.Uncompared == 0 {
		o.say("Changes that git lists", "none")
	}
}

// byFolder lists files. Where there are many, each folder is written once.
func (p *page) byFolder(files []Item) (lines []string) {
	const few = 12
	var folders []string
	names := map[string][]string{}
	for _, file := range files {
		path := p.line(withoutFolder(file.Text, p.record.state.dir), 300)
		name := plain.Base(path)
		folder := strings.TrimSuffix(path, name)
		if len(files) <= few {
			lines = append(lines, path)
		} else if names[folder] == nil {
			folders = append(folders, folder)
		}
		names[folder] = append(names[folder], name)
	}
	for _, folder := range folders {
		if len(names[folder]) == 1 {
			lines = append(lines, folder+names[folder][0])
		} else {
			lines = append(lines, cmp.Or(folder, "./")+"{"+strings.Join(slices.Compact(names[folder]), ", ")+"}")
		}
	}
	return lines
}

// label gives a task's state, and its number if the host knows it by one.
func (t task) label() string {
	state := "pending"
	if t.State == session.Started {
		state = "in_progress"
	}
	if t.numbered {
		return state + ", task " + stored.line(t.ID, 40)
	}
	return state
}

func (s *state) taskEntries() (entries []*entry) {
	for _, t := range s.tasks {
		text := strings.TrimSpace(t.Title + "\n" + t.Description)
		entries = append(entries, &entry{kind: listItem, line: t.line, title: t.label(), text: text})
	}
	return append(entries, s.lists...)
}

func (j job) describe(q quoter) string {
	text := fmt.Sprintf("%s %s, running: %s", j.Kind, q.line(j.ID, 200), q.line(j.About, maxTarget))
	if j.Kind == session.ScheduleJob {
		text = fmt.Sprintf("schedule %s, set for %s", q.line(j.ID, 200), q.line(j.About, maxTarget))
	}
	if j.Output != "" {
		text += "; its output goes to " + q.line(j.Output, 400)
	}
	return text
}

func (s *state) jobEntries(q quoter) (entries []*entry) {
	for _, j := range s.jobs {
		entries = append(entries, &entry{kind: listItem, line: j.line, title: j.describe(q), text: j.Prompt})
	}
	return entries
}
