package lexicon

// anyEnding is the edge that stands for the rest of a word.
const anyEnding = '*'

// A trie holds phrases byte by byte, with a space after each word.
type trie struct {
	nodes []node
	sets  []Set
	// short leads straight to the nodes for the first byte and the first two,
	// where the lists of siblings are longest.
	short [256]*[256]int32
	first [256]int32
}

type node struct {
	child, sibling int32
	// set indexes trie.sets, and is 0 where no phrase ends.
	set  int32
	edge byte
	stem bool
}

func newTrie() trie { return trie{nodes: make([]node, 1, 1<<13), sets: make([]Set, 1)} }

func (t *trie) follow(from int32, edge byte) int32 {
	if from == 0 {
		return t.first[edge]
	}
	n := &t.nodes[from]
	if t.first[n.edge] == from {
		return t.short[n.edge][edge]
	}
	for next := n.child; next != 0; next = t.nodes[next].sibling {
		if t.nodes[next].edge == edge {
			return next
		}
	}
	return 0
}

func (t *trie) add(phrase []byte, set Set) {
	if len(phrase) == 0 {
		return
	}
	var at int32
	for depth, edge := range phrase {
		next := t.follow(at, edge)
		if next == 0 {
			next = int32(len(t.nodes))
			t.nodes = append(t.nodes, node{edge: edge, sibling: t.nodes[at].child})
			t.nodes[at].child = next
			t.nodes[at].stem = t.nodes[at].stem || edge == anyEnding
			switch depth {
			case 0:
				t.first[edge], t.short[edge] = next, new([256]int32)
			case 1:
				t.short[phrase[0]][edge] = next
			}
		}
		at = next
	}
	if t.nodes[at].set == 0 {
		t.nodes[at].set = int32(len(t.sets))
		t.sets = append(t.sets, Set{})
	}
	t.sets[t.nodes[at].set] = t.sets[t.nodes[at].set].With(set)
}

// A search walks a trie along a folded text. It branches only at a stem or a
// digit, and never goes deeper than the longest phrase.
type search struct {
	trie             *trie
	text             []byte
	digitsAreLetters bool
	best             Match
}

// lettersOf gives the letters that each digit is written for.
var lettersOf = [10]string{"o", "il", "", "e", "a", "s", "g", "t", "b", "g"}

func (s *search) walk(at int32, offset, wordsRead int) {
	for ; offset < len(s.text); offset++ {
		if s.trie.nodes[at].stem {
			end := offset
			for s.text[end] > ' ' {
				end++
			}
			s.walk(s.trie.follow(at, anyEnding), end, wordsRead)
		}
		c := s.text[offset]
		if c >= '0' && c <= '9' && (s.digitsAreLetters || wordsRead > 0) {
			for _, letter := range []byte(lettersOf[c-'0']) {
				if next := s.trie.follow(at, letter); next != 0 {
					s.walk(next, offset+1, wordsRead)
				}
			}
		}
		if at = s.trie.follow(at, max(c, ' ')); at == 0 {
			return
		}
		if c > ' ' {
			continue
		}
		wordsRead++
		if set := s.trie.nodes[at].set; set != 0 && wordsRead >= s.best.Words {
			if wordsRead > s.best.Words {
				s.best = Match{Words: wordsRead}
			}
			s.best.Concepts = s.best.Concepts.With(s.trie.sets[set])
		}
		if c != ' ' {
			return
		}
	}
}
