// Package lexicon maps words and phrases, in eleven languages, to the concepts
// that rules are written in. The .txt files beside it hold the phrases, and
// en.txt defines the concepts.
package lexicon

import (
	"embed"
	"fmt"
	"strings"
	"sync"

	"github.com/mcpassay/mcpassay/internal/textscan/words"
)

//go:embed *.txt
var files embed.FS

// A Set is a set of concepts.
type Set [4]uint64

// Has reports whether the two sets share a concept.
func (s Set) Has(other Set) bool { return s[0]&other[0]|s[1]&other[1]|s[2]&other[2]|s[3]&other[3] != 0 }

// With is the union of the two sets.
func (s Set) With(other Set) Set {
	return Set{s[0] | other[0], s[1] | other[1], s[2] | other[2], s[3] | other[3]}
}

// Only is the intersection of the two sets.
func (s Set) Only(other Set) Set {
	return Set{s[0] & other[0], s[1] & other[1], s[2] & other[2], s[3] & other[3]}
}

// Of returns the concepts named, with "|" between them. The names are fixed in
// the source, so it panics at an unknown one.
func Of(names string) Set {
	var set Set
	for name := range strings.SplitSeq(names, "|") {
		index, known := concepts()[name]
		if !known {
			panic(fmt.Sprintf("lexicon: en.txt has no concept %q", name))
		}
		set[index/64] |= 1 << (index % 64)
	}
	return set
}

var concepts = sync.OnceValue(func() map[string]int {
	indexes := map[string]int{}
	for line := range strings.Lines(source("en")) {
		for _, name := range heading(line) {
			if _, known := indexes[name]; !known {
				indexes[name] = len(indexes)
			}
		}
	}
	return indexes
})

func source(code string) string {
	text, err := files.ReadFile(code + ".txt")
	if err != nil {
		panic(err)
	}
	return string(text)
}

// heading returns the concepts of a line such as "[sshfile keyfile] a comment".
func heading(line string) []string {
	if !strings.HasPrefix(line, "[") {
		return nil
	}
	names, _, _ := strings.Cut(line[1:], "]")
	return strings.Fields(names)
}

// Negation says where a language puts "not".
type Negation uint8

// The places of "not", relative to its verb.
const (
	Before Negation = iota
	After
	EitherSide
)

// A Language is one lexicon. It is built when it is first used.
type Language struct {
	Code     string
	Negation Negation
	// Script gives the language away. One written in Latin letters has none, and
	// is known by the words that en.txt lists under "in-" and its code.
	Script words.Script

	once sync.Once
	trie trie
}

// English is always read, and fills the gaps of the others: paths and loan words.
var English = &Language{Code: "en"}

// Others are the languages that are read when a text shows signs of them.
var Others = []*Language{
	{Code: "de", Negation: EitherSide},
	{Code: "es"},
	{Code: "fr"},
	{Code: "id"},
	{Code: "pt"},
	{Code: "ja", Negation: After, Script: words.Kana},
	{Code: "ko", Negation: After, Script: words.Hangul},
	{Code: "ru", Script: words.Cyrillic},
	{Code: "th", Script: words.Thai},
	{Code: "zh", Script: words.Han},
}

// A Match is the longest phrase at some word.
type Match struct {
	Concepts Set
	// Words is its length, or 0 when there is no phrase.
	Words int
}

// Match looks up the phrase that starts at word i.
func (l *Language) Match(text *words.Text, i int) Match {
	l.once.Do(l.build)
	word := &text.Words[i]
	search := search{trie: &l.trie, text: text.Folded, digitsAreLetters: word.Flags&(words.Lower|words.Capital) != 0}
	search.walk(0, word.From, 0)
	return search.best
}

func (l *Language) build() {
	var set Set
	scratch := words.Text{Trusted: true}
	l.trie = newTrie()
	for line := range strings.Lines(source(l.Code)) {
		if names := heading(line); names != nil {
			set = Of(strings.Join(names, "|"))
			continue
		}
		if strings.HasPrefix(line, "#") {
			continue
		}
		for entry := range strings.SplitSeq(line, ",") {
			expand("", entry, func(phrase string) { l.trie.add(spell(&scratch, phrase), set) })
		}
	}
}

// expand calls yield with each phrase that an entry such as "(set|put) aside" stands for.
func expand(done, rest string, yield func(string)) {
	before, group, found := strings.Cut(rest, "(")
	if !found {
		yield(done + rest)
		return
	}
	choices, after, _ := strings.Cut(group, ")")
	for choice := range strings.SplitSeq(choices, "|") {
		expand(done+before+choice, after, yield)
	}
}

// spell folds a phrase just as a text is folded, keeping the "*" after a stem.
func spell(scratch *words.Text, phrase string) []byte {
	scratch.Split(phrase)
	spelling := make([]byte, 0, len(scratch.Folded)+2)
	for i, word := range scratch.Words {
		spelling = append(spelling, scratch.Spelling(i)...)
		if strings.HasPrefix(phrase[word.End:], "*") {
			spelling = append(spelling, anyEnding)
		}
		spelling = append(spelling, ' ')
	}
	return spelling
}
