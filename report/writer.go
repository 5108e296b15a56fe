package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/mcpassay/mcpassay/checks"
)

// A Writer renders reports in one format. Formats that can stream do so; the
// others print on Close.
type Writer interface {
	Write(report *Report) error
	Close() error
}

// Options are the settings that the renderers share.
type Options struct {
	// Checks describes the checks that were run, and their rules.
	Checks []checks.Info
	// Version is mcpassay's own.
	Version string
	// Verbose adds warnings, notes and evidence to the table.
	Verbose bool
	// Overview makes the table one row a server, worst first, then the serious findings.
	Overview bool
}

var formats = map[string]func(io.Writer, Options) Writer{
	"json": newJSON,
}

// NewWriter returns the renderer of the named format.
func NewWriter(out io.Writer, format string, options Options) (Writer, error) {
	create, known := formats[format]
	if !known {
		return nil, fmt.Errorf("unknown format %q: use one of %s", format, strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
	}
	return create(out, options), nil
}
