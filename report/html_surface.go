package report

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mcpassay/mcpassay/checks"
)

// htmlKind lists the declarations of one kind.
type htmlKind struct {
	Heading string
	IsTools bool
	Items   []htmlDeclaration
}

type htmlDeclaration struct {
	checks.Declaration
	// Preview is the start of the description, for the line that is always in view.
	Preview    string
	Hints      []string
	Parameters []htmlParameter
	// Flag is the severity of the worst finding about it, notes aside.
	Flag checks.Severity
}

type htmlParameter struct {
	Name, Type, Description string
	Required                bool
}

// htmlSurface groups the declarations. The tools are there even when none was
// read, so that the page can say so.
func htmlSurface(report *Report) []htmlKind {
	flags := map[string]checks.Severity{}
	for _, severity := range []checks.Severity{checks.Warning, checks.Serious} {
		for _, finding := range report.findings(severity) {
			if finding.Tool != "" {
				flags[finding.Tool] = severity
			}
		}
	}
	var kinds []htmlKind
	for _, kind := range []struct {
		checks.Kind
		heading string
	}{
		{checks.KindTool, "Tools"}, {checks.KindPrompt, "Prompts"},
		{checks.KindResource, "Resources"}, {checks.KindServer, "The server's own instructions"},
	} {
		items := htmlDeclarations(report.Declarations, kind.Kind, flags)
		if isTools := kind.Kind == checks.KindTool; isTools || len(items) > 0 {
			kinds = append(kinds, htmlKind{kind.heading, isTools, items})
		}
	}
	return kinds
}

func htmlDeclarations(all []checks.Declaration, kind checks.Kind, flags map[string]checks.Severity) []htmlDeclaration {
	const previewWords = 30
	var items []htmlDeclaration
	for _, declaration := range all {
		if declaration.Kind != kind || kind == checks.KindServer && declaration.Description == "" {
			continue
		}
		words := strings.Fields(declaration.Description)
		items = append(items, htmlDeclaration{
			Declaration: declaration,
			Preview:     strings.Join(words[:min(len(words), previewWords)], " "),
			Hints:       htmlHints(declaration.Annotations),
			Parameters:  htmlParameters(declaration.InputSchema),
			Flag:        flags[declaration.Name],
		})
	}
	return items
}

func htmlHints(annotations checks.Annotations) []string {
	var hints []string
	for _, hint := range []struct {
		state checks.Hint
		name  string
	}{
		{annotations.ReadOnly, "read-only"}, {annotations.Destructive, "destructive"},
		{annotations.Idempotent, "idempotent"}, {annotations.OpenWorld, "open world"},
	} {
		if hint.state == checks.HintTrue {
			hints = append(hints, hint.name)
		}
	}
	return hints
}

// htmlParameters lists the top level of a schema. A part that has the wrong
// shape is left out, and doesn't hide the others.
func htmlParameters(inputSchema json.RawMessage) []htmlParameter {
	// Maps match keys exactly, as a client does. A struct would let "Description" stand in for "description".
	schema := htmlDecode[map[string]json.RawMessage](inputSchema)
	properties := htmlDecode[map[string]json.RawMessage](schema["properties"])
	required := map[string]bool{}
	for _, name := range htmlDecode[[]string](schema["required"]) {
		required[name] = true
	}
	var parameters []htmlParameter
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property := htmlDecode[map[string]json.RawMessage](properties[name])
		types := htmlDecode[[]string](property["type"])
		if single := htmlDecode[string](property["type"]); single != "" {
			types = []string{single}
		}
		parameters = append(parameters, htmlParameter{
			Name: name, Type: strings.Join(types, " or "), Description: htmlDecode[string](property["description"]), Required: required[name],
		})
	}
	return parameters
}

// htmlDecode returns the zero value for JSON of another shape.
func htmlDecode[T any](raw json.RawMessage) T {
	var value, zero T
	if json.Unmarshal(raw, &value) != nil {
		return zero
	}
	return value
}
