package checkpoint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"should-compact/internal/plain"
	"should-compact/session"
)

// This file writes how things stand.

// overview writes all of that but the tasks and the jobs, with at most so many items in a list.
func (p *page) overview(most int) string {
	s := &p.record.state
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	list := func(title string, items []string, limit int) {
		if left := len(items) - limit; left > 0 {
			items = append([]string{fmt.Sprintf("[%d more are left out]", left)}, items[left:]...)
		}
		if len(items) > 0 {
			add("%s:\n  %s", title, strings.Join(items, "\n  "))
		}
	}
	if p.dir != "" {
		add("Working folder, from which relative paths start: %s", oneLine(p.dir, 400))
	}
	switch {
	case p.Disk != nil && p.Disk.Git != nil:
		git := p.Disk.Git
		add("Branch, from git just now: %s", oneLine(git.Branch, 200))
		list("Its commits since the session began, oldest first", oneLineEach(git.Commits), most/4)
		list("Uncommitted files", oneLineEach(git.Uncommitted), most/2)
		if len(git.Uncommitted) == 0 {
			add("No file is uncommitted.")
		}
	case s.branch.Text != "":
		add("Branch, as last seen: %s", oneLine(s.branch.Text, 200))
	}
	if (p.Disk == nil || p.Disk.Git == nil) && s.lastEdit > 0 {
		add("The last edit was at %s, and %s.", lineID(s.lastEdit), s.lastCommitNote())
	}
	edited := s.edited.list()
	left := max(len(edited)-most, 0)
	title := "Files edited in this session"
	if left > 0 {
		title += fmt.Sprintf(" (the %d before these are left out)", left)
	}
	list(title, byFolder(edited[left:], p.dir), most)
	list("The latest run of each check, oldest first", s.checkLines(most/16), most)
	if s.planning {
		add("Plan mode is on: change nothing but the plan until the user approves it.")
	}
	if s.planFile.Text != "" {
		add("The plan's file: %s", oneLine(s.planFile.Text, 400))
	}
	if s.loaded != nil {
		tools := oneLine(strings.Join(s.loaded, ", "), 2000)
		add("Tools to load again with %s before use: %s", oneLine(s.loader, 80), tools)
	}
	if lines == nil {
		return ""
	}
	return fenced(strings.Join(lines, "\n"))
}

func (s *state) lastCommitNote() string {
	if s.lastCommit == 0 {
		return "no commit was seen"
	}
	return "the last commit at " + lineID(s.lastCommit)
}

func oneLineEach(texts []string) (lines []string) {
	for _, text := range texts {
		lines = append(lines, plain.Clip(safe(text), 200))
	}
	return lines
}

// byFolder lists files with each folder written once.
func byFolder(files []Item, dir string) (lines []string) {
	var folders []string
	names := map[string][]string{}
	for _, file := range files {
		path := oneLine(withoutFolder(file.Text, dir), 300)
		name := plain.Base(path)
		folder := strings.TrimSuffix(path, name)
		if names[folder] == nil {
			folders = append(folders, folder)
		}
		names[folder] = append(names[folder], name)
	}
	slices.Sort(folders)
	for _, folder := range folders {
		if len(names[folder]) == 1 {
			lines = append(lines, folder+names[folder][0])
		} else {
			lines = append(lines, cmp.Or(folder, "./")+"{"+strings.Join(names[folder], ", ")+"}")
		}
	}
	return lines
}

// checkLines gives the newest failures and the newest passes, with limit of each at most.
func (s *state) checkLines(limit int) (lines []string) {
	failures, passes := 0, 0
	for _, c := range slices.Backward(s.checks) {
		count := &passes
		if c.failure != "" {
			count = &failures
		}
		*count++
		if *count <= limit {
			lines = append(lines, lineID(c.Line)+" "+s.outcomeOf(c))
		}
	}
	if failures > limit {
		lines = append(lines, "[left out: "+plain.Count(failures-limit, "older failure")+"]")
	}
	slices.Reverse(lines)
	return lines
}

// outcomeOf says how a check ended, and whether the files have changed since.
func (s *state) outcomeOf(c check) string {
	outcome := " passed"
	switch {
	case c.failure != "" && c.isRun && c.exitedWell: // what an unknown program means by a line is not ours to say
		outcome = " printed " + quoted(escapeTags(c.failure)) + ", though the command ended with code 0"
	case c.failure != "":
		outcome = " failed with " + quoted(escapeTags(c.failure))
	case c.unconfirmed:
		outcome = " showed no failure, though a pipe hid its exit code"
	}
	if s.lastEdit > c.Line {
		outcome += " (before later edits)"
	}
	return quoted(escapeTags(oneLine(c.Text, 160))) + outcome
}

// label gives a task's state, and its ID if the host knows it by one.
func (t task) label() string {
	state := "pending"
	if t.State == session.Started {
		state = "in_progress"
	}
	if t.numbered {
		return state + ", id " + oneLine(t.ID, 40)
	}
	return state
}

func (s *state) taskEntries() (entries []*entry) {
	for _, t := range s.tasks {
		entries = append(entries, listEntry(t.line, t.label(), strings.TrimSpace(t.Title+"\n"+t.Description)))
	}
	return entries
}

func (j job) String() string {
	text := fmt.Sprintf("%s %s, running: %s", j.Kind, oneLine(j.ID, 80), oneLine(j.About, maxTarget))
	if j.Kind == session.ScheduleJob {
		text = fmt.Sprintf("schedule %s, set for %s", oneLine(j.ID, 80), oneLine(j.About, maxTarget))
	}
	if j.Output != "" {
		text += "; its output goes to " + oneLine(j.Output, 400)
	}
	return text
}

func (s *state) jobEntries() (entries []*entry) {
	for _, j := range s.jobs {
		entries = append(entries, listEntry(j.line, j.String(), j.Prompt))
	}
	return entries
}

func listEntry(line int, title, text string) *entry {
	return &entry{kind: listItem, line: line, id: lineID(line), title: title, text: text, size: len(text)}
}
