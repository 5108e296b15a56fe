package gather

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mcpassay/mcpassay/checks"
	"github.com/mcpassay/mcpassay/internal/archive"
	"github.com/mcpassay/mcpassay/internal/buildinfo"
	"github.com/mcpassay/mcpassay/internal/cache"
	"github.com/mcpassay/mcpassay/internal/declare"
	"github.com/mcpassay/mcpassay/internal/extract"
	"github.com/mcpassay/mcpassay/internal/extract/source"
	"github.com/mcpassay/mcpassay/internal/layout"
	"github.com/mcpassay/mcpassay/internal/limits"
	"github.com/mcpassay/mcpassay/internal/manifest"
	"github.com/mcpassay/mcpassay/internal/target"
)

// content is what was read from a package's or a tree's files.
type content struct {
	declare.Reading
	Readmes, Licenses []checks.Text
	Source            checks.Evidence
	// FileCount counts the files that were selected.
	FileCount int
	// Borrowed is true when dependencies were read, which may resolve otherwise tomorrow.
	Borrowed bool
}

// derive caches the work of reading an archive, under the archive's digest.
// compute says whether its value depends on nothing else.
func derive[T any](j *job, key []string, compute func() (value *T, lasting bool, err error)) (*T, error) {
	key = append(key, buildinfo.ID())
	lastingKey, briefKey := cache.KeyOf(key...), cache.KeyOf(append(key, "brief")...)
	if value := new(T); j.cache.Load(lastingKey, limits.DigestLifetime, value) ||
		!j.config.Refresh && j.cache.Load(briefKey, limits.ReplyLifetime, value) {
		return value, nil
	}
	value, lasting, err := compute()
	if err == nil && lasting {
		j.cache.Save(lastingKey, value)
	} else if err == nil {
		j.cache.Save(briefKey, value)
	}
	return value, err
}

// selects reports whether a file is read: code only when some check reads tools.
func (j *job) selects(name string) bool {
	return layout.IsReadme(name) || layout.IsLicense(name) || layout.IsWheelMetadata(name) || name == layout.Ignore ||
		j.needs&checks.NeedSurface != 0 && extract.Wanted(name)
}

func (j *job) selectsScript(string) bool { return j.needs&checks.NeedSurface != 0 }

func (j *job) contentKey(parts ...string) []string {
	return append(parts, fmt.Sprint("content, with code: ", j.needs&checks.NeedSurface != 0))
}

// reserveReader waits for a turn to hold an archive in memory.
func (j *job) reserveReader() (release func(), err error) {
	select {
	case j.readers <- struct{}{}:
		return func() { <-j.readers }, nil
	case <-j.ctx.Done():
		return nil, j.ctx.Err()
	}
}

func (j *job) readPackage() (*content, error) {
	release, err := j.release.get()
	if err != nil || release.unpublished {
		return nil, cmp.Or(err, errNoPackage)
	}
	found, err := derive(j, j.contentKey(release.File.Name, release.File.Digest.String()), func() (*content, bool, error) {
		found, err := j.readDownload(release)
		return found, !found.Borrowed, err
	})
	found.Source = checks.Evidence{Text: "Read " + release.File.Name + ", which matches the registry's digest", URL: release.Page}
	if found.FileCount == 0 && err != nil {
		found.Source.Text = "Couldn't read " + cmp.Or(release.File.Name, "the package")
	}
	if len(found.Readmes) == 0 && strings.TrimSpace(release.Readme) != "" {
		found.Readmes = []checks.Text{{Value: release.Readme, Location: checks.Location{File: "README", Line: 1}}}
	}
	if release.OtherWheels > 0 {
		found.Gaps = append(found.Gaps, fmt.Sprintf("only one of %d wheels was read", release.OtherWheels+1))
	}
	return found, err
}

func (j *job) readDownload(release *release) (*content, error) {
	download, err := j.registries[release.Ecosystem].Download(j.ctx, &release.Release)
	if err != nil {
		return &content{}, err
	}
	defer download.Close()
	done, err := j.reserveReader()
	if err != nil {
		return &content{}, err
	}
	defer done()

	isWheel := release.Ecosystem == checks.PyPI && !release.SourceOnly
	contents, err := archive.Read(j.ctx, download.Body(), archive.Options{StripTop: !isWheel, Keep: j.selects, KeepScript: j.selectsScript})
	if isDamage(err) {
		err = outage("damaged-archive", release.File.Name+" is damaged: "+err.Error())
	}
	found, readErr := j.interpret(contents, !release.SourceOnly)
	return found, cmp.Or(err, readErr)
}

func (j *job) readTree() (*content, error) {
	server, err := j.server.get()
	t, _ := j.ownTree.get()
	if _, refused := errors.AsType[*target.Error](err); refused || t == nil {
		return nil, err
	}
	read := func() (*content, bool, error) {
		found, err := j.readServerFolder(t, server)
		return found, !found.Borrowed, err
	}
	var found *content
	if t.repo == nil {
		found, _, err = read()
	} else {
		found, err = derive(j, j.contentKey(t.sum, t.dir, server.Dir), read)
	}
	found.Source = t.link(server.Dir)
	if err == nil && t.repo != nil && j.needs&checks.NeedSurface != 0 {
		err = j.findUnexported(t, server.Dir)
	}
	return found, err
}

func (j *job) readServerFolder(t *tree, server layout.Server) (*content, error) {
	done, err := j.reserveReader()
	if err != nil {
		return &content{}, err
	}
	defer done()

	// The README that the user saw counts, though the server may lie further down.
	outer := func(name string) bool { return layout.IsReadme(name) && layout.Dir(name) == t.dir }
	all, err := t.read(j.ctx, archive.Options{
		Keep: func(name string) bool {
			relative, within := layout.Within(server.Dir, name)
			return within && j.selects(relative) || outer(name)
		},
		KeepScript: func(name string) bool {
			relative, within := layout.Within(server.Dir, name)
			return within && j.selectsScript(relative)
		},
	})
	own := archive.Contents{Files: map[string][]byte{}, Unfollowed: all.Unfollowed}
	var outerReadmes []checks.Text
	for _, name := range slices.Sorted(maps.Keys(all.Files)) {
		if relative, within := layout.Within(server.Dir, name); within {
			own.Files[relative] = all.Files[name]
		} else {
			outerReadmes = append(outerReadmes, layout.Text(name, all.Files[name]))
		}
	}
	published := t.packed || t.repo == nil && layout.Dir(server.ManifestFile) == server.Dir && layout.AsPublished(own.Files, server.Manifest)
	found, readErr := j.interpret(own, published)
	found.moveUnder(server.Dir)
	found.Readmes = append(found.Readmes, outerReadmes...)
	return found, cmp.Or(err, readErr)
}

// findUnexported looks for code that .gitattributes keeps out of the tarball. It
// costs a call, so it is done only where users would run a clone, not a package.
func (j *job) findUnexported(t *tree, dir string) error {
	if release, _ := j.release.get(); release != nil && !release.unpublished {
		if elsewhere, _ := j.elsewhere.get(); !elsewhere {
			return nil
		}
	}
	paths, err := j.github.Paths(j.ctx, t.repo, cmp.Or(t.ref, t.repo.DefaultBranch))
	if err != nil {
		return err
	}
	unseen := map[string]bool{}
	for _, name := range paths {
		relative, within := layout.Within(dir, name)
		isCode := slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".tsx", ".py", ".go"}, path.Ext(name))
		if within && isCode && !source.IsTestOrExample(relative) && !strings.HasPrefix(relative, ".") && !strings.Contains(relative, ".config.") {
			unseen[name] = true
		}
	}
	if _, err := t.read(j.ctx, archive.Options{Keep: func(name string) bool { delete(unseen, name); return false }}); err != nil || len(unseen) == 0 {
		return err
	}
	return outage("hidden-files", "GitHub's tarball leaves out "+slices.Min(slices.Collect(maps.Keys(unseen)))+" (export-ignore); clone it and audit the folder")
}

// interpret reads the declarations, READMEs and licences out of a server's files.
func (j *job) interpret(contents archive.Contents, published bool) (*content, error) {
	found := &content{FileCount: len(contents.Files)}
	for _, name := range slices.Sorted(maps.Keys(contents.Files)) {
		data, dir := contents.Files[name], layout.Dir(name)
		switch {
		case layout.IsWheelMetadata(name):
			if readme := manifest.MetadataReadme(name, data); strings.TrimSpace(readme.Value) != "" {
				found.Readmes = append(found.Readmes, readme)
			}
		case layout.IsReadme(name) && (dir == "" || dir == ".github"):
			found.Readmes = append(found.Readmes, layout.Text(name, data))
		case layout.IsLicense(name) && (dir == "" || strings.HasSuffix(strings.TrimSuffix(dir, "/licenses"), ".dist-info")):
			found.Licenses = append(found.Licenses, layout.Text(name, data))
		}
	}
	if j.needs&checks.NeedSurface == 0 {
		return found, nil
	}

	var borrowed atomic.Bool
	reading, err := extract.Read(j.ctx, extract.Input{
		Files: contents.Files, Published: published,
		Dependency: func(ctx context.Context, name, versionRange string) (map[string][]byte, error) {
			borrowed.Store(true)
			return j.readDependency(ctx, name, versionRange)
		},
	})
	found.Reading, found.Borrowed = reading, borrowed.Load()
	if len(contents.Unfollowed) > 0 {
		found.Gaps = append(found.Gaps, "the link "+contents.Unfollowed[0]+" wasn't followed")
	}
	return found, err
}

// readDependency gives no files for a dependency that the registry doesn't have.
func (j *job) readDependency(ctx context.Context, name, versionRange string) (map[string][]byte, error) {
	name, versionRange, onRegistry := registrySpec(checks.NPM, manifest.Dependency{Name: name, Range: versionRange})
	if !onRegistry {
		return nil, nil
	}
	registry := j.registries[checks.NPM]
	release, err := registry.Resolve(ctx, name, versionRange)
	if isNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	download, err := registry.Download(ctx, release)
	if err != nil {
		return nil, err
	}
	defer download.Close()
	contents, err := archive.Read(ctx, download.Body(), archive.Options{StripTop: true, Keep: extract.Wanted, KeepScript: j.selectsScript})
	return contents.Files, err
}

// moveUnder makes every place relative to the tree's root.
func (c *content) moveUnder(dir string) {
	if dir == "" {
		return
	}
	lists := [][]checks.Text{c.Readmes, c.Licenses, c.Loose}
	for i := range c.Declarations {
		declaration := &c.Declarations[i]
		declaration.Location.File = path.Join(dir, declaration.Location.File)
		declaration.Texts = slices.Clone(declaration.Texts)
		lists = append(lists, declaration.Texts)
	}
	for _, texts := range lists {
		for i := range texts {
			texts[i].Location.File = path.Join(dir, texts[i].Location.File)
		}
	}
}
