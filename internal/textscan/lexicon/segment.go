package lexicon

// Segment puts spaces into letters that were run together, around the longest
// listed phrases. It is false when too little of the text is made of those.
func (l *Language) Segment(letters []byte) (string, bool) {
	l.once.Do(l.build)
	// covered[i] is the best score for letters[i:], and take[i] the length of the phrase that starts it.
	covered, take := make([]int, len(letters)+1), make([]int, len(letters))
	for i := len(letters) - 1; i >= 0; i-- {
		covered[i] = covered[i+1]
		l.trie.runTogether(0, letters[i:], 0, nil, func(length int, _ []int) {
			// Each phrase costs a little, so that one long word beats two short ones.
			if score := 2*length - 3 + covered[i+length]; score > covered[i] {
				covered[i], take[i] = score, length
			}
		})
	}
	var out []byte
	for i := 0; i < len(letters); {
		if take[i] == 0 {
			out, i = append(out, letters[i]), i+1
			continue
		}
		out = l.trie.appendSpaced(append(out, ' '), letters[i:i+take[i]])
		i += take[i]
	}
	return string(out), covered[0] >= len(letters)*3/4
}

// runTogether yields the length of each phrase that letters starts with, and where its words end.
func (t *trie) runTogether(at int32, letters []byte, read int, ends []int, yield func(length int, ends []int)) {
	for ; read < len(letters); read++ {
		if at = t.follow(at, letters[read]); at == 0 {
			return
		}
		if space := t.follow(at, ' '); space != 0 {
			ends := append(ends[:len(ends):len(ends)], read+1)
			if t.nodes[space].set != 0 {
				yield(read+1, ends)
			}
			t.runTogether(space, letters, read+1, ends, yield)
		}
	}
}

func (t *trie) appendSpaced(out, phrase []byte) []byte {
	var wordEnds []int
	t.runTogether(0, phrase, 0, nil, func(length int, ends []int) {
		if length == len(phrase) {
			wordEnds = ends
		}
	})
	start := 0
	for _, end := range wordEnds {
		out, start = append(append(out, phrase[start:end]...), ' '), end
	}
	return out
}
