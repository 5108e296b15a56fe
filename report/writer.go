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
	"badge":    document(writeBadge),
	"html":     document(writeHTML),
	"json":     newJSON,
	"markdown": document(writeMarkdown),
	"sarif":    document(writeSARIF),
	"table":    newTable,
}

// NewWriter returns the renderer of the named format.
func NewWriter(out io.Writer, format string, options Options) (Writer, error) {
	create, known := formats[format]
	if !known {
		return nil, fmt.Errorf("unknown format %q: use one of %s", format, strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
	}
	return create(out, options), nil
}

// document makes a format of a function that needs all the reports at once.
func document(render func(io.Writer, []*Report, Options) error) func(io.Writer, Options) Writer {
	return func(out io.Writer, options Options) Writer {
		return &documentWriter{render: func(reports []*Report) error { return render(out, reports, options) }}
	}
}

type documentWriter struct {
	reports []*Report
	render  func([]*Report) error
}

func (w *documentWriter) Write(report *Report) error {
	w.reports = append(w.reports, report)
	return nil
}

func (w *documentWriter) Close() error { return w.render(w.reports) }
