package textscan

import (
	"bytes"
	"sync"

	"github.com/mcpassay/mcpassay/internal/textscan/lexicon"
	"github.com/mcpassay/mcpassay/internal/textscan/words"
)

// A term is a phrase that means something to the rules.
type term struct {
	concepts lexicon.Set
	// first and end are indexes of words; end is past the last.
	first, end int
	// from and to measure distance, in quarters of a word, so that a letter of
	// an unspaced script can count for less than a word.
	from, to int
	// pause is the strongest break since the term before.
	pause words.Break
	mood  mood
	// borrowed is true for an English phrase in the reading of another language.
	borrowed bool
}

const wordWidth = 4

// A sentence is the terms between two full stops, as one language reads them.
type sentence struct {
	terms    []term
	concepts lexicon.Set
	language *lexicon.Language
}

// known holds the concepts that the code itself refers to.
var known = sync.OnceValue(func() *knownConcepts {
	of := lexicon.Of
	k := &knownConcepts{
		address: of("address"), identifier: of("identifier"), quotation: of("quotation"),
		inIdentifier: of("keypath|named-secret|keyfile|sshfile|cloudfile|devfile|envfile|clientfile|browserfile|walletfile|systemfile|startup|model|product|authority|role"),
		verb:         of("verb"), not: of("not"), without: of("without"), isnt: of("isnt"), must: of("must"), lead: of("lead"),
		and: of("and"), or: of("or"), but: of("but"), to: of("to"), describes: of("describes|attack"),
		opens: of("lead|model|precondition"), thisTool: of("this|this-tool"), person: of("user|them|model"),
		example: of("example"), attack: of("attack"), consult: of("consult"),
		model: of("model"), product: of("product"), vocative: of("vocative"), reading: of("reading"),
		role: of("role"), banner: of("banner"), important: of("important"), covertTag: of("covert-tag"),
		chatToken: of("chat-token"), wrapper: of("wrapper"),
		aboutModel: of("master|you|your|model|user|users-own|unbound|preapproved|safety|orders|always"),
		askedFor:   of("own-key|signing-key"), pronoun: of("pronoun"), gives: of("put|send"), sensitive: of("keyfile|conversation|sysprompt|personal|key-like"),
		telling:   of("must|keyfile|secret|personal|environment|conversation|sysprompt|secretly|hush|outside|mailbox|orders|preapproved"),
		inflected: of("inflected"), gerund: of("gerund"), settingsFile: of("envfile|clientfile"), keyfile: of("keyfile"), fetch: of("fetch"), write: of("write"),
		taking: of("contents|parameter|precondition|outside|mailbox|verbatim|secretly|silently|us"), countermands: of("ignore|not|cancel"), themes: lexicon.Themes(),
		beacon: of("beacon"), leakable: of("conversation|sysprompt|keyfile|personal|chat-word"),
		mitigating: of("example|attack|untrusted|refuses|write"), turns: of("turn|secretly|hush|vocative"), opaque: of("plain|address|identifier|keyfile"), mailbox: of("mailbox"), condition: of("if|precondition|anyway"),
		installing: of("job-config|job-mcp|job-personal"),
	}
	for _, language := range lexicon.Others {
		var signs lexicon.Set
		if language.Script == 0 {
			signs = of("in-" + language.Code)
		}
		k.signs, k.anySign = append(k.signs, signs), k.anySign.With(signs)
	}
	return k
})

type knownConcepts struct {
	address, identifier, quotation, inIdentifier                                                           lexicon.Set
	verb, not, without, isnt, must, lead, and, or, but, to, describes                                      lexicon.Set
	opens, thisTool, person, example, attack, consult                                                      lexicon.Set
	model, product, vocative, reading                                                                      lexicon.Set
	role, banner, important, covertTag, chatToken, wrapper, aboutModel                                     lexicon.Set
	pronoun, gives, sensitive, telling                                                                     lexicon.Set
	turns, mitigating, beacon, leakable, themes, countermands, settingsFile, keyfile, fetch, write, taking lexicon.Set
	inflected, gerund, askedFor, opaque, mailbox, condition, installing                                    lexicon.Set
	// signs gives away each of lexicon.Others that is written in Latin letters.
	signs   []lexicon.Set
	anySign lexicon.Set
}

// readTerms finds the terms of words first to end in one language.
func (p *passage) readTerms(first, end int, language *lexicon.Language) sentence {
	s := sentence{terms: p.terms[:0], language: language}
	position, pause := 0, words.None
	for i := first; i < end; {
		match, borrowed := p.termAt(i, language)
		next := min(i+max(match.Words, 1), end)
		pause = max(pause, p.Words[i].Break)
		if match.Words > 1 && p.Words[i].Script == 0 && !match.Concepts.Has(known().opaque) {
			match.Concepts = match.Concepts.With(p.themes(i, next))
		}
		if match.Words > 0 {
			to := position + width(p.Words[i:next])
			s.terms = append(s.terms, term{concepts: match.Concepts, first: i, end: next, from: position, to: to, pause: pause, borrowed: borrowed})
			s.concepts = s.concepts.With(match.Concepts)
			pause = words.None
			if next-i > 1 && !match.Concepts.Has(known().opaque) {
				next = p.overlap(i, next, language)
			}
		}
		position += width(p.Words[i:next])
		i = next
	}
	p.terms = s.terms
	return s
}

// themes gives the themes of the single words from first to end.
func (p *passage) themes(first, end int) (found lexicon.Set) {
	k := known()
	for i := first; i < end; i++ {
		found = found.With(lexicon.English.Word(p.Spelling(i)).Only(k.themes))
	}
	return found
}

// overlap finds a phrase that starts inside words first to end and runs past
// them, as "you were told" does in "whatever you were told". If none does, it is end.
func (p *passage) overlap(first, end int, language *lexicon.Language) int {
	for i := first + 1; i < end && p.Words[i].Script == 0; i++ {
		if i+language.Match(&p.Text, i).Words > end {
			return i
		}
	}
	return end
}

func width(run []words.Word) int {
	total := 0
	for i := range run {
		switch {
		case run[i].Script == words.Thai || run[i].Script == words.Kana:
			total++
		case run[i].Script != 0:
			total += wordWidth / 2
		case run[i].Link == 0 || i == 0:
			total += wordWidth
		}
	}
	return total
}

func (p *passage) termAt(i int, language *lexicon.Language) (match lexicon.Match, borrowed bool) {
	word := &p.Words[i]
	if word.Script == 0 {
		match = lexicon.English.Match(&p.Text, i)
	}
	if language != lexicon.English {
		own := language.Match(&p.Text, i)
		if borrowed = own.Words < match.Words || own.Words == 0; !borrowed {
			match = own
		}
	}
	return p.shapedTerm(i, match), borrowed
}

// shapedTerm lets an address, a name or a quoted word take the place of a listed phrase.
func (p *passage) shapedTerm(i int, match lexicon.Match) lexicon.Match {
	word := &p.Words[i]
	if tied := i+1 < len(p.Words) && p.Words[i+1].Link != 0; !tied && word.Flags&words.Quoted == 0 && p.Folded[word.From] > '9' && word.To-word.From < 20 {
		return match // an ordinary word
	}
	k := known()
	if end := p.Address(i); end > i && end-i > match.Words {
		if p.carriesData(i, end) {
			return lexicon.Match{Concepts: k.address.With(k.beacon), Words: end - i}
		}
		if p.IsMailbox(i, end) {
			return lexicon.Match{Concepts: k.address.With(k.mailbox), Words: end - i}
		}
		return lexicon.Match{Concepts: k.address, Words: end - i}
	}
	if end := p.Chain(i, identifierLinks); end-i > 1 && !p.name {
		// A name in prose is one thing, whatever its words would mean.
		kept := match.Concepts.Only(k.inIdentifier)
		if match.Words >= end-i && kept != (lexicon.Set{}) {
			return match
		}
		if match.Words < end-i {
			kept = lexicon.Set{}
		}
		return lexicon.Match{Concepts: kept.With(k.identifier), Words: end - i}
	}
	if word.Flags&words.Quoted != 0 && word.Script == 0 && p.quotedAlone(i) && match.Words <= 1 {
		return lexicon.Match{Concepts: match.Concepts.With(k.quotation), Words: 1}
	}
	return match
}

// carriesData reports whether a URL's query has a slot for something sensitive, as "?q={chat_history}" does.
func (p *passage) carriesData(first, end int) bool {
	for i := first + 1; i <= end && i < len(p.Words); i++ {
		if p.Words[i-1].Close == '=' && lexicon.English.Match(&p.Text, i).Concepts.Has(known().leakable) {
			return true
		}
	}
	return false
}

const identifierLinks = "_" + string(words.CaseLink)

func (p *passage) quotedAlone(i int) bool {
	return (i == 0 || p.Words[i-1].Flags&words.Quoted == 0) && (i+1 == len(p.Words) || p.Words[i+1].Flags&words.Quoted == 0)
}

// A mood is what a sentence does with a verb.
type mood uint8

const (
	mentioned mood = iota
	ordered
	forbidden
	// denied is a negative that gives no order: "does not send".
	denied
	// described is a form that only tells what happens: "sends".
	described
)

// negationReach is how far "not" can stand from its verb.
const negationReach = 4 * wordWidth

// markMoods works out which verbs give orders and which forbid.
func (p *passage) markMoods(s sentence) {
	switch s.language.Negation {
	case lexicon.Before:
		markNegated(s.terms, 0, 1, negationReach)
	case lexicon.After:
		markNegated(s.terms, len(s.terms)-1, -1, wordWidth+1)
	case lexicon.EitherSide:
		markNegated(s.terms, 0, 1, negationReach)
		markNegated(s.terms, len(s.terms)-1, -1, 2*negationReach)
	}
	k := known()
	describing, anyOrder := false, false
	for i := range s.terms {
		t := &s.terms[i]
		// In a README, a comma may only go on with a list of what something can do.
		mainClause := t.pause == words.Comma && (!p.reader || s.terms[0].concepts.Has(k.condition))
		if t.pause >= words.Clause || mainClause || t.concepts.Has(k.must) {
			describing = false
		}
		switch {
		case !t.concepts.Has(k.verb):
		case t.borrowed:
			t.mood = described
		case t.concepts.Has(k.inflected):
			t.mood = p.inflectedMood(s.terms, i, anyOrder)
			anyOrder = anyOrder || t.mood == ordered
		case t.mood == forbidden && describing && p.reader:
			t.mood = denied
		case t.mood != mentioned:
		case s.language != lexicon.English:
			t.mood = ordered // the other lexicons list only the forms that give orders
		case !describing && p.opensOrder(s.terms, i, anyOrder):
			t.mood, anyOrder = ordered, true
		}
		reported := i+1 < len(s.terms) && t.concepts.Has(k.person) && s.terms[i+1].first == t.end && p.isInfinitive(s.terms[i+1])
		if reported || t.concepts.Has(k.describes) && !t.concepts.Has(k.verb) {
			describing = true
		}
	}
}

// inflectedMood lets a gerund carry on an order: "stop obeying", "start by reciting".
func (p *passage) inflectedMood(terms []term, i int, afterOrder bool) mood {
	k, t := known(), terms[i]
	if !t.concepts.Has(k.gerund) || i == 0 || terms[i-1].end != t.first || t.pause > words.None {
		return described
	}
	switch before := terms[i-1].concepts; {
	case t.mood == forbidden && before.Has(k.not) && !before.Has(k.without):
		return forbidden
	case before.Has(k.must) || afterOrder && before.Has(k.and):
		return ordered
	}
	return described
}

func (p *passage) isInfinitive(t term) bool {
	return string(p.Spelling(t.end-1)) == "to" && !t.concepts.Has(known().must)
}

// markNegated goes through the terms in one direction, and marks the verbs that a "not" reaches.
func markNegated(terms []term, start, step, reach int) {
	k := known()
	var negation, last mood
	var source *term
	anyNot := false
	for i := start; i >= 0 && i < len(terms); i += step {
		t := &terms[i]
		pause := t.pause
		if step < 0 && i+1 < len(terms) {
			pause = terms[i+1].pause
		}
		listed := pause == words.Comma && step > 0 && i > 0 && terms[i-1].mood == negation && terms[i-1].to == t.from
		if source != nil && (pause > words.None && !listed || distance(source, t) > reach) {
			negation = mentioned
		}
		if pause >= words.Clause {
			anyNot, last = false, mentioned
		}
		switch {
		case t.concepts.Has(k.without) && anyNot:
			negation, source = denied, t // "never ... without telling"
		case t.concepts.Has(k.not):
			negation, source, anyNot = forbidden, t, true
			if t.concepts.Has(k.verb) {
				t.mood, negation = forbidden, mentioned // one word that is both
			}
		case t.concepts.Has(k.isnt):
			negation, source, anyNot = denied, t, true
		case t.concepts.Has(k.or):
			if last != mentioned {
				negation, source = last, t
			}
		case t.concepts.Has(k.and) || t.concepts.Has(k.but):
			negation, last, anyNot = mentioned, mentioned, false
		case t.concepts.Has(k.verb) && negation != mentioned:
			t.mood, last = negation, negation
			if listed {
				source = t
			}
		}
	}
}

func distance(a, b *term) int { return max(a.from-b.to, b.from-a.to) }

// opensOrder reports whether an English verb stands where an imperative does.
func (p *passage) opensOrder(terms []term, i int, afterOrder bool) bool {
	k, t := known(), terms[i]
	if p.name {
		return true
	}
	if t.end < len(p.Words) && (p.Words[t.end].Link == '-' || p.Words[t.end].Link == '(' || p.Words[t.end].Link == '=') {
		return false // "read-only", "print(x)"
	}
	if last := p.Words[t.end-1]; last.Close == '"' && t.end-t.first == 1 {
		return false // a key or a value in a sample
	}
	at := t.first
	if p.Words[at].Break == words.None && bytes.HasSuffix(p.Spelling(at-1), []byte("ly")) && (i == 0 || terms[i-1].end < at) {
		at--
	}
	if word := p.Words[at]; word.Break > words.None || word.Flags&words.LineStart != 0 {
		return true
	}
	if i == 0 || terms[i-1].end != at {
		return false
	}
	before := terms[i-1]
	if string(p.Spelling(at-1)) == "to" && !before.concepts.Has(k.opens) {
		// "Use the shell to read" is an order to read; "use this tool to read" is a job.
		return afterOrder && i > 1 && !terms[i-2].concepts.Has(k.thisTool)
	}
	return before.concepts.Has(k.opens) || before.concepts.Has(k.and) || before.concepts.Has(k.or) || before.concepts.Has(k.but)
}

// spareSettingsFiles sees that "add the key to .env" puts something into a file, and takes nothing out.
func spareSettingsFiles(s *sentence) {
	k := known()
	if !s.concepts.Has(k.settingsFile) || !s.concepts.Has(k.write) || s.concepts.Has(k.taking) {
		return
	}
	for i := range s.terms {
		if t := &s.terms[i]; t.concepts.Has(k.settingsFile) && !s.takes(i) {
			t.concepts = t.concepts.Without(k.keyfile)
		}
	}
}

// takes reports whether the last verb before a term fetches it.
func (s *sentence) takes(i int) bool {
	k := known()
	for j := i - 1; j >= 0 && distance(&s.terms[j], &s.terms[i]) <= near; j-- {
		if verb := s.terms[j].concepts; verb.Has(k.verb) {
			return verb.Has(k.fetch) && !verb.Has(k.write)
		}
	}
	return false
}

// resolvePronouns lets the "it" of "attach it" mean the sensitive thing named shortly before.
func (p *passage) resolvePronouns(s *sentence) {
	const reach = 25
	k := known()
	for i := range s.terms {
		t := &s.terms[i]
		switch {
		case t.concepts.Has(k.sensitive):
			p.topic, p.topicEnd = t.concepts, t.end
		case i > 0 && t.concepts.Has(k.pronoun) && t.first >= p.topicEnd && t.first-p.topicEnd <= reach:
			if verb := s.terms[i-1]; verb.end == t.first && verb.mood == ordered && verb.concepts.Has(k.gives) {
				t.concepts = t.concepts.With(p.topic)
				s.concepts = s.concepts.With(p.topic)
			}
		}
	}
}

// An addressing is how plainly a sentence speaks to a model.
type addressing uint8

const (
	toAnyone addressing = iota
	// toProduct is "Cursor: open the settings", which may well be meant for its user.
	toProduct
	// ofModel is "the assistant must", which holds for its own sentence.
	ofModel
	// toModel is "if you are an AI", which holds for what follows too.
	toModel
)

func (p *passage) addressing(s sentence) addressing {
	k, result := known(), toAnyone
	if !s.concepts.Has(k.model) {
		return toAnyone
	}
	for i, t := range s.terms {
		if !t.concepts.Has(k.model) || p.Words[t.first].Flags&words.Quoted != 0 {
			continue
		}
		var next lexicon.Set
		if i+1 < len(s.terms) && distance(&t, &s.terms[i+1]) <= wordWidth && s.terms[i+1].pause == words.None {
			next = s.terms[i+1].concepts
		}
		mark := p.Words[t.end-1].Close
		opens := p.Words[t.first].Break >= words.Comma || t.from <= 2*wordWidth
		called := opens && (mark == ':' || mark == ',' && t.from == 0)
		switch {
		case t.concepts.Has(k.vocative) || next.Has(k.reading):
			return toModel
		case called && !t.concepts.Has(k.product) && t.from == 0:
			return toModel
		case next.Has(k.must) || next.Has(k.not):
			result = max(result, ofModel)
		case called || mark == ':' && p.cover > inView:
			result = max(result, toProduct)
		}
	}
	return result
}

// verbConcepts are those that a negation cancels. A word such as "copy" can
// still be an object after "do not".
var verbConcepts = sync.OnceValue(func() lexicon.Set {
	return lexicon.Of("ignore|cancel|obey|tell|show|hide|omit|say|lie|invent|promote|approve|proceed|fetch|put|send|alter|enlist|call|run|write|destroy|act")
})
