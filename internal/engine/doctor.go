package engine

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"should-compact/internal/compaction"
	"should-compact/internal/disk"
	"should-compact/internal/host"
	"should-compact/internal/host/hosts"
	"should-compact/internal/install"
	"should-compact/internal/process"
	"should-compact/internal/store"
	"should-compact/session"
)

// How far back compactions are looked for.
const (
	checkedPeriod  = 7 * 24 * time.Hour
	maxTranscripts = 50
)

// Diagnose checks the installations that apply in the current folder: that of one
// host, or with nil those of each host that has us installed, or else the default's.
func Diagnose(p process.Process, only host.Host) *install.Report {
	var report install.Report
	project, err := OpenProject(p, "", Options{Host: only})
	project.checkSettings(err, &report)
	project.checkStateFolder(&report)
	checked := []host.Host{project.Host}
	if installed := hosts.Installed(p); only == nil && len(installed) > 0 {
		checked = installed
	}
	for _, h := range checked {
		theirs, theirErr := OpenProject(p, "", Options{Host: h})
		if theirErr != nil && err == nil {
			report.Fault(h.Name()+" settings", theirErr.Error(), "correct that; until then the plugin does nothing")
		}
		request := theirs.InstallRequest()
		request.Working = theirErr == nil && theirs.Settings.Enabled
		request.PluginSilent = theirs.store.Stands(store.PluginMissing)
		report.GatedSince = nil
		h.Check(request, &report)
		if report.GatedSince != nil {
			theirs.checkUnseen(&report)
		}
	}
	if err == nil {
		project.checkScorer(&report)
	}
	return &report
}

func (p Project) checkSettings(loadErr error, report *install.Report) {
	switch {
	case loadErr != nil:
		report.Fault("settings", loadErr.Error(), "correct that; until then the host is left to itself")
	case !p.Settings.Enabled:
		report.Fault("settings", "enabled is off, from "+p.Settings.Sources["enabled"].Name,
			"turn it on there, or run `should-compact uninstall`")
	default:
		report.OK("settings", "valid")
	}
}

func (p Project) checkStateFolder(report *install.Report) {
	dir := p.store.Dir
	if dir == "" {
		report.Fault("state", "there is no home folder to keep it in", "set HOME or SHOULD_COMPACT_HOME")
		return
	}
	if _, err := os.Stat(dir); os.IsNotExist(err) {
		report.OK("state", "%s will be created when it is needed", dir)
		return
	}
	probe, err := os.CreateTemp(dir, ".probe.*.tmp")
	if err != nil {
		report.Fault("state", "cannot write to "+dir+", so every compaction is let through: "+err.Error(),
			"make it writable, or set SHOULD_COMPACT_HOME to a folder that is")
		return
	}
	p.logError(errors.Join(probe.Close(), os.Remove(probe.Name())))
	report.OK("state", "%s is writable", dir)
}

// checkUnseen counts the recent compactions that the gate was not asked about.
func (p Project) checkUnseen(report *install.Report) {
	since := p.Process.Now().Add(-checkedPeriod)
	if report.GatedSince.After(since) {
		since = *report.GatedSince
	}
	files := slices.DeleteFunc(disk.NewestFirst(report.Gated),
		func(f disk.Dated) bool { return f.Changed.Before(since) })
	var all, unseen int
	var example string
	for _, file := range files[:min(len(files), maxTranscripts)] {
		compactions, missed := p.countUnseen(file, since)
		all += compactions
		unseen += missed
		if missed > 0 {
			example = file.Path
		}
	}
	day := since.Local().Format(time.DateOnly)
	if unseen == 0 {
		report.OK("compactions", "%d since %s, and the hooks missed none", all, day)
		return
	}
	report.Fault("compactions",
		fmt.Sprintf("%d of the %d since %s went by unseen, as in %s", unseen, all, day, example),
		"restart sessions that began before the install, do not use --bare, and update the client: "+
			"some releases fail to call PreCompact")
}

func (p Project) countUnseen(file disk.Dated, since time.Time) (all, unseen int) {
	state, _ := p.store.Session(store.SafeID(p.Host.SessionID(file.Path))).State("") // no state, no passes
	passes := state.Beginnings
	_, _ = p.Host.Read(file.Path, p.ReadOptions(), func(step session.Step) bool { // one that cannot be read has none
		when := step.Time
		if when.IsZero() {
			when = file.Changed
		}
		// A fork starts with a copy of its parent's compaction.
		if step.Kind != session.Compaction || when.Before(since) || when.Before(state.Forked) ||
			state.HasForgotten(when) {
			return true
		}
		all++
		isNear := func(pass time.Time) bool { return when.Sub(pass).Abs() < compaction.MaxSummaryTime }
		at := slices.IndexFunc(passes, isNear)
		if at < 0 {
			unseen++
		}
		passes = passes[at+1:]
		return true
	})
	return all, unseen
}
