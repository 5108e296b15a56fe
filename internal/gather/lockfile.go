package gather

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpassay/mcpassay/checks"
	"github.com/mcpassay/mcpassay/internal/archive"
	"github.com/mcpassay/mcpassay/internal/layout"
	"github.com/mcpassay/mcpassay/internal/limits"
	"github.com/mcpassay/mcpassay/internal/lockfile"
	"github.com/mcpassay/mcpassay/internal/manifest"
	"github.com/mcpassay/mcpassay/internal/target"
	"github.com/mcpassay/mcpassay/internal/upstream/osv"
)

const requirementsFile = "requirements.txt"

// lockFolder is a folder that may hold the project's lockfile.
type lockFolder struct {
	files map[string][]byte
	// project is the project's folder relative to this one.
	project string
}

// addLocked adds an unpublished package's lockfile to the graph. It returns the
// dependencies that are still to be resolved, and whether those are all.
func (j *job) addLocked(g *graph, r *release) (unlocked []manifest.Dependency, declared bool) {
	folders, err := j.lockFolders()
	g.lacks(err)
	own := r.Manifest
	if listed, found := folders[0].files[requirementsFile]; found && own.DependenciesUnknown {
		own.Dependencies, own.DependenciesUnknown = slices.Clone(own.Dependencies), false
		own.AddRequirements(strings.Split(layout.Decode(listed), "\n"))
	}

	project := lockfile.Project{Ecosystem: r.Ecosystem, Name: r.Name, Dependencies: ranges(&own), Workspace: map[string]map[string]string{}}
	t, _ := j.ownTree.get()
	for _, sibling := range t.index.Manifests {
		project.Workspace[sibling.Name] = ranges(sibling)
	}
	for _, folder := range folders {
		project.Dir = folder.project
		locked, err := lockfile.Read(folder.files, project)
		if err != nil {
			g.lacks(unknownDependencies("%v", err))
		}
		if locked == nil {
			continue
		}
		g.source = checks.Evidence{Text: "Dependencies from " + locked.File + ", less those for development"}
		placed := map[int]int{-1: root}
		for i, n := range locked.Nodes {
			placed[i] = g.add(osv.Package{Name: n.Name, Version: n.Version}, placed[n.Parent])
		}
		if len(locked.Unknown) > 0 {
			g.lacks(unknownDependencies("%s isn't on the registry", locked.Unknown[0]))
		}
		stale := slices.DeleteFunc(slices.Clone(own.Dependencies), func(d manifest.Dependency) bool { return !slices.Contains(locked.Stale, d.Name) })
		// Only uv's lockfile says which dependencies are the project's own.
		return stale, !own.DependenciesUnknown || locked.File == "uv.lock"
	}
	return own.Dependencies, !own.DependenciesUnknown
}

func ranges(m *manifest.Manifest) map[string]string {
	byName := map[string]string{}
	for _, d := range m.Dependencies {
		if len(d.Extras) > 0 {
			d.Name += "[" + strings.Join(d.Extras, ",") + "]"
		}
		byName[d.Name] = d.Range
	}
	return byName
}

// lockFolders reads the project's folder and those above it, nearest first.
func (j *job) lockFolders() ([]lockFolder, error) {
	t, _ := j.ownTree.get()
	server, _ := j.server.get()
	dir := layout.Dir(server.ManifestFile)
	if t.packed {
		dir = ""
	}
	contents, err := t.read(j.ctx, archive.Options{Keep: func(name string) bool {
		base := path.Base(name)
		_, above := layout.Within(layout.Dir(name), dir)
		// Of a packed package's lockfiles, installers obey only the shrinkwrap.
		return above && (slices.Contains(lockfile.Names, base) || base == requirementsFile) && (!t.packed || base == "npm-shrinkwrap.json")
	}})

	var folders []lockFolder
	for above := dir; len(folders) == 0 || folders[len(folders)-1].project != dir; above = layout.Dir(above) {
		folder := lockFolder{files: map[string][]byte{}}
		folder.project, _ = layout.Within(above, dir)
		for name, data := range contents.Files {
			if layout.Dir(name) == above {
				folder.files[path.Base(name)] = data
			}
		}
		folders = append(folders, folder)
	}
	if j.request.Kind == target.Folder {
		folders = append(folders, checkoutAbove(j.request.Key(), dir)...)
	}
	return folders, err
}

// checkoutAbove reads the lockfiles between a folder and the top of its git
// checkout, where a workspace keeps its own. Outside a checkout it reads none.
func checkoutAbove(dir, project string) []lockFolder {
	var chain []lockFolder
	var dirs []string
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			break
		}
		if dir == filepath.Dir(dir) {
			return nil
		}
		project = path.Join(filepath.Base(dir), project)
		chain, dirs = append(chain, lockFolder{map[string][]byte{}, project}), append(dirs, filepath.Dir(dir))
	}
	for i, folder := range chain {
		for _, name := range lockfile.Names {
			file := filepath.Join(dirs[i], name)
			if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && info.Size() <= limits.FileBytes {
				if data, err := os.ReadFile(file); err == nil {
					folder.files[name] = data
				}
			}
		}
	}
	return chain
}
