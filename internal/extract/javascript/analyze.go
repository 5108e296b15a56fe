package javascript

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpassay/mcpassay/internal/declare"
	"github.com/mcpassay/mcpassay/internal/extract/source"
	"github.com/mcpassay/mcpassay/internal/limits"
)

// A job is one reading of a set of files.
type job struct {
	Files     map[string][]byte
	Published bool
	// Refused names the limit that each file broke in an earlier try.
	Refused map[string]string
	// Beside says that the server's tools were found in another language.
	Beside bool
	// NetOnly gives up on parsing, and takes only the strings.
	NetOnly bool
}

// An outcome is the result of a job.
type outcome struct {
	Reading declare.Reading
	Limit   *limits.Error
	// Leads are the dependencies that may hold tools, the likeliest first.
	Leads []lead
	// exhausted is true if the steps ran out.
	exhausted bool
}

func analyze(j job, maxSteps int, announce func(string)) outcome {
	m := newMachine(newProject(j, announce), maxSteps)
	own := m.ownScripts()
	var result outcome
	if j.NetOnly {
		for _, name := range own {
			m.net(&script{name: name, text: j.Files[name]}, nil)
		}
	} else {
		result.Leads = m.survey(own)
		result.exhausted = m.ranOut
	}
	reading, err := m.out.Finish()
	result.Reading = reading
	errors.As(err, &result.Limit)
	return result
}

// ownScripts lists the server's code, without that of its dependencies.
func (p *project) ownScripts() (names []string) {
	for _, name := range p.names {
		if isScript(name, p.Files[name]) && (p.Published && !strings.HasPrefix(name, "node_modules/") || !source.IsInstalled(name)) {
			names = append(names, name)
		}
	}
	return names
}

// isAside reports whether a file is no part of the server unless the server imports it.
func isAside(name string) bool {
	return source.IsTestOrExample(name) || source.IsInstalled(name) || strings.HasPrefix(name, ".") && !strings.HasPrefix(name, ".smithery/") ||
		strings.HasPrefix(name, "scripts/") || strings.Contains(name, ".eval.") || strings.Contains(name, ".stories.")
}

// checkSteps reports that the steps ran out, and grants a few more to write out what was found.
func (m *machine) checkSteps() {
	if m.exhausted() {
		m.out.Fail(&limits.Error{What: "evaluating the code", Limit: fmt.Sprintf("%d steps", m.maxSteps)})
		m.out.Gap("the code couldn't be evaluated to its end")
		m.ranOut, m.steps = true, m.maxSteps-m.maxSteps/4
	}
}

// survey evaluates the server and records what it declares.
func (m *machine) survey(own []string) []lead {
	entries := m.entryPoints()
	for _, name := range slices.Concat(entries, own) {
		if slices.Contains(entries, name) || !isAside(name) && mayBeRoot(m.Files[name]) {
			m.load(name)
			m.settle()
		}
	}
	asked := len(m.found.listers)
	candidates := m.ask(m.found.listers)
	m.force()
	if len(candidates) == 0 {
		asked = 0 // the tools may have been added by code that wasn't reached at first
	}
	m.checkSteps()
	candidates = slices.Concat(candidates, m.ask(m.found.listers[asked:]), m.found.registrations, m.byShape())
	tools, lostTrack := m.gather(candidates)
	for _, name := range own {
		if !m.netted[name] && (m.Published || !isAside(name)) {
			m.parse(name)
		}
	}
	m.checkSteps()
	m.netData()
	for _, command := range m.commands() {
		if name := m.file(command); m.Published && tools > 0 && !isScript(name, m.Files[name]) {
			m.out.Gap("the command %s isn't a script that could be read", command)
		}
	}
	return m.leads(tools, lostTrack, own)
}
