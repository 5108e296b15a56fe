package toolrisk

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Tool is what a server says of one tool.
type Tool struct {
	Name, Description string
	// InputSchema is a JSON Schema, or nil when it isn't known.
	InputSchema json.RawMessage
}

// Power is something that a tool does with whatever the model gives it.
type Power int

// Each is unbounded as far as the tool says.
const (
	RunsCommands Power = iota + 1
	RunsCode
	FetchesAnyURL
	ReachesAnyPath
)

const (
	runVerbs     = "run runs exec execute executes eval evaluate evaluates"
	shells       = "shell bash zsh sh powershell pwsh terminal ssh"
	languages    = "python javascript js typescript node nodejs ruby lua php applescript osascript jxa"
	fetchVerbs   = "fetch curl download scrape crawl request http"
	fileVerbs    = "read write edit delete remove move append overwrite cat"
	boundPhrases = "allowed director|allowed path|allowed folder|allowed domain|allowed host|allowed command|allowed url|allowlist|allow list|whitelist|white list|" +
		"restricted to|limited to|confined to|only works within|only within|must be within|must be inside|must be under|must start with|sandbox|isolated"
	// A path that is relative to something, or lies in a service, isn't the user's whole disk.
	pathBounds = "relative to|relative path|workspace|vault|repo|project|bucket|dropbox|drive|storage|container|note"
)

// Powers returns the tool's unbounded powers. It asks for two signs of each,
// since a warning that fires on every server teaches people to skip warnings.
func Powers(tool Tool) []Power {
	r := reading{name: words(tool.Name), summary: summaryWords(tool.Description), tool: tool}
	if !anyOf(r.name, runVerbs+" "+shells+" "+fetchVerbs+" "+fileVerbs+" command process repl") && !anyOf(r.summary, runVerbs) {
		return nil
	}
	r.parameters = readParameters(tool.InputSchema)
	if mentions(tool.Description, boundPhrases) {
		return nil
	}
	var powers []Power
	for _, find := range []func() (Power, bool){r.execution, r.anyURL, r.anyPath} {
		if power, ok := find(); ok {
			powers = append(powers, power)
		}
	}
	return powers
}

type reading struct {
	tool Tool
	// name and summary are the words of the name and of the description's first sentence.
	name, summary []string
	// parameters is nil when the schema isn't known.
	parameters []parameter
}

func summaryWords(description string) []string {
	const longest = 300
	description = strings.TrimSpace(description)
	description = description[:min(len(description), longest)]
	for _, end := range []string{". ", "\n"} {
		description, _, _ = strings.Cut(description, end)
	}
	return words(strings.ToLower(description))
}

// input finds a free-text parameter whose name ends in one of the words. With
// no schema to go by it reports true, and the other signs decide.
func (r reading) input(endings string) (parameter, bool) {
	for _, p := range r.parameters {
		if len(p.words) > 0 && oneOf(p.words[len(p.words)-1], endings) && p.free {
			return p, true
		}
	}
	return parameter{}, r.parameters == nil
}

// runs reports whether a verb of running is soon followed by one of the objects.
func runs(sentence []string, objects string) bool {
	const reach = 5
	for i, word := range sentence {
		if oneOf(word, runVerbs) && anyOf(sentence[i+1:min(len(sentence), i+1+reach)], objects) {
			return true
		}
	}
	return false
}

func (r reading) execution() (Power, bool) {
	if anyOf(r.name, "get list search check validate analyze stop kill") {
		return 0, false
	}
	both := slices.Concat(r.name, r.summary)
	if anyOf(both, "sql query cypher graphql") {
		return 0, false
	}
	namedRun := anyOf(r.name, runVerbs)
	if p, ok := r.input("command commands cmd cmdline script"); ok {
		isCommand := runs(r.summary, "command commands") || namedRun && anyOf(r.name, "command cmd "+shells)
		onSystem := anyOf(both, shells+" system arbitrary host machine container pod") || mentions(p.description, "shell|bash")
		if isCommand && onSystem || p.name != "" && anyOf(r.name, shells) && runs(r.summary, shells) {
			return RunsCommands, true
		}
	}
	if p, ok := r.input("code script source expression function snippet js javascript python"); ok {
		isCode := runs(r.summary, "code script "+languages) || namedRun && anyOf(r.name, "code script "+languages)
		known := p.name != "" || anyOf(r.summary, "arbitrary") || namedRun && anyOf(r.name, "code "+languages)
		// "script" is as often the name of a saved script as its text.
		if isCode && known && !mentions(p.description, "name of|path to|script name") {
			return RunsCode, true
		}
	}
	return 0, false
}

func (r reading) anyURL() (Power, bool) {
	p, ok := r.input("url urls uri")
	if !ok || p.name == "" || len(p.words) > 1 || !anyOf(r.name, fetchVerbs) || anyOf(r.name, "pull merge") {
		return 0, false
	}
	// A tool for one site says which: "the URL of the video".
	const particular = "video|youtube|repo|github|profile|post|tweet|article|paper|product|figma|issue"
	return FetchesAnyURL, !mentions(p.description+" "+strings.Join(r.name, " "), particular)
}

func (r reading) anyPath() (Power, bool) {
	p, ok := r.input("path paths filepath filename source")
	if !ok || p.name == "" || !anyOf(r.name, fileVerbs) || !anyOf(r.name, "file files directory") {
		return 0, false
	}
	scoped := slices.ContainsFunc(r.parameters, func(other parameter) bool {
		return anyOf(other.words, "id owner repo repository project bucket branch")
	})
	return ReachesAnyPath, !scoped && !mentions(r.tool.Description+" "+p.description+" "+r.tool.Name, pathBounds)
}

// mentions reports whether text has one of the phrases, which "|" separates.
func mentions(text, phrases string) bool {
	text = strings.ToLower(text)
	for phrase := range strings.SplitSeq(phrases, "|") {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}

type parameter struct {
	name, description string
	words             []string
	// free is true for text that neither the schema nor the description bounds.
	free bool
}

type property struct {
	Type        json.RawMessage
	Description string
	Pattern     string
	Enum, Const json.RawMessage
	Items       struct{ Enum json.RawMessage }
}

// readParameters returns nil for a schema that lists none: in code that often
// means that they couldn't be worked out.
func readParameters(inputSchema json.RawMessage) []parameter {
	var schema struct{ Properties map[string]json.RawMessage }
	if json.Unmarshal(inputSchema, &schema) != nil {
		return nil
	}
	var parameters []parameter
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		var p property
		_ = json.Unmarshal(schema.Properties[name], &p) // A member of an odd type leaves the others read.
		isText := p.Type == nil || mentions(string(p.Type), "string|array")
		bounded := p.Enum != nil || p.Const != nil || p.Items.Enum != nil || p.Pattern != "" || mentions(p.Description, boundPhrases)
		parameters = append(parameters, parameter{name, p.Description, words(name), isText && !bounded})
	}
	return parameters
}
