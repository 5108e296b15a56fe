package lockfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/mcpassay/mcpassay/internal/limits"
)

// npmPackage is an entry of "packages", whose key is its folder.
type npmPackage struct {
	requires
	Name, Version, Resolved string
	Link                    bool
}

// npmNested is an entry of "dependencies", the only form in version 1.
type npmNested struct {
	Version      string
	Resolved     json.RawMessage // Old releases of npm wrote false here.
	Requires     map[string]string
	Dependencies map[string]npmNested
}

// absent is a key that no lockfile has.
const absent = "\x00"

func parseNPM(data []byte, project Project) (*lock, error) {
	var file struct {
		LockfileVersion int
		Packages        map[string]npmPackage
		Dependencies    json.RawMessage
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	packages := npmTree(file.Packages)
	if packages == nil {
		var nested map[string]npmNested
		if file.Dependencies == nil && file.LockfileVersion == 0 {
			return nil, errors.New("it has no lockfileVersion")
		} else if file.Dependencies != nil {
			if err := json.Unmarshal(file.Dependencies, &nested); err != nil {
				return nil, err
			}
		}
		packages = npmTree{"": {requires: requires{Dependencies: project.Dependencies}}}
		if err := packages.flatten("", nested); err != nil {
			return nil, err
		}
	}
	for folder := range packages {
		if err := checkNesting(folder); err != nil {
			return nil, err
		}
	}
	if _, ok := packages[project.Dir]; !ok {
		return nil, nil
	}
	return &lock{direct: packages.edges(project.Dir), entry: packages.entry}, nil
}

// checkNesting bounds the search for a dependency, which tries each folder above.
func checkNesting(folder string) error {
	const longestStep = 256 // "node_modules/", and a name of at most 214 characters.
	if strings.Count(folder, "/") > 3*limits.LockfileNesting || len(folder) > longestStep*limits.LockfileNesting {
		return &limits.Error{What: "a package's folder", Limit: fmt.Sprintf("%d levels of nesting", limits.LockfileNesting)}
	}
	return nil
}

type npmTree map[string]npmPackage

func (t npmTree) flatten(parent string, nested map[string]npmNested) error {
	for name, old := range nested {
		folder := path.Join(parent, "node_modules", name)
		if err := checkNesting(folder); err != nil {
			return err
		}
		flat := npmPackage{requires: requires{Dependencies: old.Requires}, Version: old.Version}
		_ = json.Unmarshal(old.Resolved, &flat.Resolved)
		if alias, ok := strings.CutPrefix(old.Version, "npm:"); ok {
			flat.Name, flat.Version = splitAt(alias)
		}
		t[folder] = flat
		if err := t.flatten(folder, old.Dependencies); err != nil {
			return err
		}
	}
	return nil
}

// edges finds each dependency as Node.js does: in the nearest node_modules above.
func (t npmTree) edges(folder string) []edge {
	return t[folder].edges(func(name string) string {
		for above := folder; ; above = above[:max(strings.LastIndexByte(above, '/'), 0)] {
			key := strings.TrimPrefix(above+"/node_modules/"+name, "/")
			if _, ok := t[key]; ok {
				return key
			}
			if above == "" {
				return absent
			}
		}
	})
}

func (t npmTree) entry(folder string) (entry, bool) {
	found, ok := t[folder]
	if !ok {
		return entry{}, false
	}
	if found.Link {
		if _, ok := t[found.Resolved]; !ok {
			return entry{origin: fromFile}, true
		}
		return entry{origin: fromWorkspace, edges: t.edges(found.Resolved)}, true
	}
	const modules = "node_modules/"
	name := cmp.Or(found.Name, folder[strings.LastIndex(folder, modules)+len(modules):])
	from := cmp.Or(originOf(found.Version), downloadOrigin(found.Resolved, name, found.Version))
	return entry{name, found.Version, from, t.edges(folder)}, true
}
