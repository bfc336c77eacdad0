package pi

import (
	"embed"
	"fmt"
	"path/filepath"
	"strings"

	"should-compact/internal/host"
	"should-compact/internal/install"
	"should-compact/internal/jsonc"
	"should-compact/internal/process"
)

//go:embed extension
var embedded embed.FS

// extensionFiles returns the files of the extension for a binary. One that is nil must not exist.
func extensionFiles(binary string, observe bool) install.Files {
	files := install.Embedded(embedded, "extension")
	files.SetUp("", binary, observe)
	host.AddSharedScripts(files, "")
	return files
}

// extensionDir returns where pi finds our extension, with no entry in any settings.
func extensionDir(configDir string) string {
	return filepath.Join(configDir, "extensions", install.Product)
}

func extensionDirFor(request install.Request) string {
	if request.Scope == install.User {
		return extensionDir(userDir(request.Process))
	}
	return extensionDir(filepath.Join(request.Dir, ".pi"))
}

// An installation is how pi comes to load our extension.
type installation struct {
	// place is the extension's folder, or the settings file that lists our package. It is "" for none.
	place string
	// binary is what the folder's extension runs, and is "" for a package.
	binary             string
	observes, usersOwn bool
}

func findInstallation(p process.Process, project string) installation {
	for _, configDir := range configDirs(p, project) {
		dir := extensionDir(configDir)
		if binary := install.BinaryIn(dir); binary != "" {
			return installation{dir, binary, install.Observes(dir), configDir == userDir(p)}
		}
		if listsOurPackage(settingsFile(configDir)) {
			return installation{place: settingsFile(configDir)}
		}
	}
	return installation{}
}

func listsOurPackage(file string) bool {
	settings, err := jsonc.Read(file)
	if err != nil {
		return false
	}
	for _, index := range settings.Keys("packages") {
		source := settings.Text("packages", index, "source") + settings.Text("packages", index)
		if name, _, _ := strings.Cut(filepath.Base(source), "@"); strings.TrimPrefix(name, "npm:") == install.Product {
			return true
		}
	}
	return false
}

// IsInstalled implements [install.Installer].
func (Host) IsInstalled(p process.Process) bool { return findInstallation(p, p.Dir).place != "" }

// Install implements [install.Installer].
func (h Host) Install(request install.Request) (plan install.Plan, err error) {
	dir := extensionDirFor(request)
	binary, err := plan.Binary(request, install.BinaryIn(dir))
	if err != nil {
		return plan, err
	}
	if err := plan.WriteAll(dir, extensionFiles(binary, request.Observe)); err != nil {
		return plan, err
	}
	effect := request.Effect(h.Title())
	if request.Scope != install.User {
		effect += "\npi loads a project's extensions only once you have trusted the project."
	}
	report := fmt.Sprintf("Installed the extension in %s.\nIt runs %s.\n\n%s\n\n"+
		"Run /reload in pi to load it. Undo this with `should-compact uninstall --host pi%s`.\n",
		dir, install.Describe(binary), effect, request.Scope.Flag())
	plan.ReportInstall(dir, binary, report)
	return plan, nil
}

// Uninstall implements [install.Installer].
func (Host) Uninstall(request install.Request) (plan install.Plan, err error) {
	dir := extensionDirFor(request)
	err = plan.RemoveAll(dir, extensionFiles("", false))
	plan.Report = "Removed the extension from " + dir + ". Your config and state are kept.\n"
	if plan.Empty() {
		plan.Report = "Not installed in " + dir + "; nothing was changed.\n"
	}
	if listsOurPackage(settingsFile(filepath.Dir(filepath.Dir(dir)))) {
		plan.Report += "pi also has it as a package, which `pi remove` takes out.\n"
	}
	return plan, err
}

// Check implements [install.Installer].
func (h Host) Check(request install.Request, report *install.Report) {
	found, reinstall := findInstallation(request.Process, request.Dir), "run `should-compact install --host pi`"
	if found.place != "" && !found.usersOwn {
		reinstall = "run `should-compact install --host pi --scope project`"
	}
	switch {
	case found.place == "":
		report.Fault("pi", "should-compact is not installed in pi", reinstall)
		return
	case found.binary == "":
		report.OK("pi extension", "a package, listed in %s", found.place)
	case extensionFiles(found.binary, found.observes).Stale(found.place) > 0:
		report.Fault("pi extension", "version skew: the extension in "+found.place+" is out of date", reinstall)
	default:
		report.OK("pi extension", "current in %s", found.place)
	}
	if found.binary == install.Product && !report.CheckPath() || !request.Working {
		return
	}
	if found.binary != "" {
		report.CheckRelay(h.Name(), found.binary, found.usersOwn, reinstall)
	}
	if h.Settings(request.Process, request.Dir).AutoCompactOff() {
		report.Fault("pi compaction", "compaction.enabled is off, so we start none, and a full context ends the run",
			"remove it from pi's settings.json")
	} else if found.observes {
		report.Note("pi compaction", "observing only: decisions are recorded, and pi keeps its own timing")
	}
}
