// Package versions compares and picks versions as each ecosystem's installer does.
package versions

import (
	"slices"
	"strings"

	"deps.dev/util/semver"

	"github.com/mcpassay/mcpassay/checks"
)

func system(ecosystem checks.Ecosystem) semver.System {
	if ecosystem == checks.PyPI {
		return semver.PyPI
	}
	return semver.NPM
}

// Compare orders two versions. For PyPI, 1.0 and 1.0.0 are equal.
func Compare(ecosystem checks.Ecosystem, a, b string) int { return system(ecosystem).Compare(a, b) }

// IsExact reports whether text is one version, and no range or tag.
func IsExact(ecosystem checks.Ecosystem, text string) bool {
	version, err := system(ecosystem).Parse(text)
	return err == nil && !version.IsWildcard() && (ecosystem == checks.PyPI || strings.Count(text, ".") >= 2)
}

// Matching returns the candidates within a range, highest first. An empty range
// takes all. Pre-releases come only where the range names one, or for PyPI
// where nothing else fits.
func Matching(ecosystem checks.Ecosystem, versionRange string, candidates []string) []string {
	constraint, err := system(ecosystem).ParseConstraint(versionRange)
	if err != nil {
		return nil
	}
	var matches, prereleases []*semver.Version
	for _, candidate := range candidates {
		version, err := system(ecosystem).Parse(candidate)
		switch {
		case err != nil:
		case ecosystem == checks.PyPI && version.IsPrerelease() && !constraint.HasPrerelease():
			if versionRange == "" || constraint.MatchVersionPrerelease(version) {
				prereleases = append(prereleases, version)
			}
		case constraint.MatchVersion(version):
			matches = append(matches, version)
		}
	}
	if len(matches) == 0 {
		matches = prereleases
	}
	slices.SortFunc(matches, func(a, b *semver.Version) int { return b.Compare(a) })
	names := make([]string, len(matches))
	for i, version := range matches {
		names[i] = version.String()
	}
	return names
}
