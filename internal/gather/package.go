package gather

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/mcpassay/mcpassay/checks"
	"github.com/mcpassay/mcpassay/internal/layout"
	"github.com/mcpassay/mcpassay/internal/manifest"
	"github.com/mcpassay/mcpassay/internal/names"
	"github.com/mcpassay/mcpassay/internal/parallel"
	"github.com/mcpassay/mcpassay/internal/target"
	"github.com/mcpassay/mcpassay/internal/upstream"
)

var errNoPackage = absent("no-package", "no package")

// release is the server's package.
type release struct {
	upstream.Release
	// spec is the version, tag or range that was asked for.
	spec string
	// unpublished is true when it is only a manifest in the server's tree.
	unpublished bool
}

func isNotFound(err error) bool {
	_, notFound := errors.AsType[*upstream.NotFound](err)
	return notFound
}

// mustExist makes a missing thing the user's error.
func mustExist(err error) error {
	if isNotFound(err) {
		return target.Errorf(target.CodeNotFound, "%v", err)
	}
	return err
}

// namedPackage is the package that the user or the registry entry names, or nil.
func (j *job) namedPackage() (*manifest.ListedPackage, error) {
	if typed := j.request.Side(target.Package); typed != nil {
		return &manifest.ListedPackage{Ecosystem: typed.Ecosystem, Name: typed.Name, Version: typed.Version}, nil
	}
	entry, err := j.entry.get()
	if entry == nil || len(entry.Packages) == 0 {
		return nil, err
	}
	return &entry.Packages[0], nil
}

func (j *job) findRelease() (*release, error) {
	named, err := j.namedPackage()
	switch {
	case err != nil:
		return nil, err
	case named != nil && named.Ecosystem == "":
		return j.resolveBareName(*named)
	case named != nil:
		found, err := j.resolve(*named)
		return found, mustExist(err)
	case j.request.Kind == target.Listing:
		return nil, errNoPackage
	}
	server, err := j.server.get()
	if err != nil {
		return nil, cmp.Or(unlessAbsent(err), errNoPackage)
	}
	return j.releaseOf(server)
}

func (j *job) resolve(p manifest.ListedPackage) (*release, error) {
	found, err := j.registries[p.Ecosystem].Resolve(j.ctx, manifest.NormalName(p.Ecosystem, p.Name), p.Version)
	if err != nil {
		return nil, err
	}
	return &release{Release: *found, spec: p.Version}, nil
}

func (j *job) resolveBareName(p manifest.ListedPackage) (*release, error) {
	var found [2]*release
	var errs [2]error
	ecosystems := []checks.Ecosystem{checks.NPM, checks.PyPI}
	parallel.Each(2, 2, func(i int) {
		found[i], errs[i] = j.resolve(manifest.ListedPackage{Ecosystem: ecosystems[i], Name: p.Name, Version: p.Version})
	})
	for _, err := range errs {
		if err != nil && !isNotFound(err) { // either registry may hold the one that was meant
			reason := j.missing(err)
			return nil, outage(reason.Cause, reason.Message+", or write npm:"+p.Name+" or pypi:"+p.Name)
		}
	}
	switch {
	case found[0] != nil && found[1] != nil:
		return nil, target.Errorf(target.CodeAmbiguous, "both npm and PyPI have %s: write npm:%[1]s or pypi:%[1]s", p.Name)
	case found[0] == nil && found[1] == nil:
		return nil, target.Errorf(target.CodeNotFound, "%s, and %s", withoutAdvice(errs[0]), errs[1])
	}
	return cmp.Or(found[0], found[1]), nil
}

func withoutAdvice(err error) string {
	message, _, _ := strings.Cut(err.Error(), ": ")
	return message
}

// releaseOf follows a tree's manifest or server.json to its package.
func (j *job) releaseOf(server layout.Server) (*release, error) {
	own := server.Manifest
	var wanted *manifest.ListedPackage
	switch {
	case j.request.IsLocal():
	case server.Listing != nil && len(server.Listing.Packages) > 0:
		wanted = new(server.Listing.Packages[0])
	case own != nil && !own.Private:
		wanted = &manifest.ListedPackage{Ecosystem: own.Ecosystem, Name: own.Name}
	}
	if wanted != nil {
		if own != nil && own.Is(wanted.Ecosystem, wanted.Name) {
			wanted.Version = cmp.Or(own.Version, wanted.Version)
		}
		tree, _ := j.ownTree.get()
		if tree.ref == "" {
			wanted.Version = ""
		}
		// A typed ref whose version is unknown is read alone: the latest release would be another thing.
		if tree.ref == "" || wanted.Version != "" {
			if found, err := j.resolve(*wanted); !isNotFound(err) {
				return found, err
			}
		}
	}
	if own == nil {
		return nil, errNoPackage
	}
	unpublished := &release{Release: upstream.Release{Manifest: *own}, unpublished: true}
	unpublished.InstallScripts = slices.Clone(own.InstallScripts)
	for i := range unpublished.InstallScripts {
		unpublished.InstallScripts[i].Location.File = server.ManifestFile
	}
	return unpublished, nil
}

func (j *job) packageFact() (*checks.Package, error) {
	r, err := j.release.get()
	if err != nil {
		return nil, err
	}
	p := &checks.Package{
		Ecosystem: r.Ecosystem, Name: r.Name, Version: r.Version, URL: r.Page, Unpublished: r.unpublished,
		Digest: r.File.Digest.String(), Maintainers: r.Maintainers, Publisher: r.Publisher, FirstPublished: r.FirstPublished,
		InstallScripts: r.InstallScripts, Withdrawn: r.Withdrawn, SourceOnly: r.SourceOnly,
	}
	if r.unpublished && j.needs&checks.NeedLookalikes != 0 && !r.Private && len(names.Similar(string(r.Ecosystem), r.Name)) > 0 {
		if earlier, _ := j.publishedAs(r); earlier != nil {
			p.Maintainers, p.FirstPublished = earlier.Maintainers, earlier.FirstPublished
		}
	}
	if p.Withdrawn == nil && r.Ecosystem == checks.PyPI && !r.unpublished && j.needs&checks.NeedAdvisories != 0 {
		if status := j.pypi.Status(j.ctx, r.Name); status != "" && status != "active" {
			p.Withdrawn = &checks.Withdrawal{Status: status}
		}
	}
	if entry, _ := j.entry.get(); entry != nil && p.Withdrawn == nil {
		p.Withdrawn = entry.Withdrawn
	}
	return p, nil
}

// publishedAs is the registry's record of the package's name, or nil when there is none.
func (j *job) publishedAs(r *release) (*release, error) {
	if !r.unpublished {
		return r, nil
	}
	earlier, err := j.resolve(manifest.ListedPackage{Ecosystem: r.Ecosystem, Name: r.Name})
	if isNotFound(err) {
		return nil, nil
	}
	return earlier, err
}
