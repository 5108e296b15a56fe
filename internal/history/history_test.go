package history

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/mcpassay/mcpassay/checks"
	"github.com/mcpassay/mcpassay/report"
	"github.com/mcpassay/mcpassay/scoring"
)

var kiln = Server{Key: "npm:@oven/kiln", Target: "@oven/kiln"}

// audited is a result whose version and score are both the given number.
func audited(number int) (*report.Report, *checks.Facts) {
	version := fmt.Sprint("1.0.", number)
	facts := &checks.Facts{}
	facts.Package.Value = &checks.Package{Ecosystem: checks.NPM, Name: "@oven/kiln", Version: version}
	return &report.Report{
		Target: kiln.Target, CheckedAt: time.Now(), Verdict: new(scoring.Verified), Score: &number,
		Subject: report.Subject{Package: new("pkg:npm/%40oven/kiln@" + version), Repository: new("https://github.com/Oven/kiln")}, Read: report.Read{Directory: "mcp"},
	}, facts
}

func record(t testing.TB, store *Store, number int) *report.Report {
	t.Helper()
	r, facts := audited(number)
	if err := store.Record(kiln, r, facts); err != nil {
		t.Error(err)
	}
	return r
}

func scores(store *Store) ([]int, Skipped) {
	results, skipped := store.Results(kiln.Key)
	var found []int
	for _, result := range results {
		found = append(found, *result.Score)
	}
	return found, skipped
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKeepsTheLastTen(t *testing.T) {
	store := New(t.TempDir())
	if first := record(t, store, 0); first.Changes == nil || len(first.Changes) > 0 || len(first.Past) != 1 {
		t.Errorf("the first result has changes %#v and past %v", first.Changes, first.Past)
	}
	var last *report.Report
	for number := 1; number < 13; number++ {
		last = record(t, store, number)
	}
	if got, _ := scores(store); !slices.Equal(got, []int{12, 11, 10, 9, 8, 7, 6, 5, 4, 3}) || len(records(store.folder(kiln.Key))) != 10 {
		t.Errorf("kept %v", got)
	}
	if len(last.Past) != 10 || *last.Past[0].Score != 3 || *last.Past[9].Score != 12 || len(last.Changes) != 1 {
		t.Errorf("past %v, changes %v", last.Past, last.Changes)
	}
}

func TestConcurrentRunsLoseNothing(t *testing.T) {
	dir := t.TempDir()
	for _, c := range [][2]int{{9, 9}, {30, 10}} {
		var runs sync.WaitGroup
		for number := range c[0] {
			runs.Go(func() { record(t, New(dir), number) })
		}
		runs.Wait()
		if got, _ := scores(New(dir)); len(got) != c[1] {
			t.Errorf("%d runs left %v", c[0], got)
		}
	}
}

func TestDamageCostsOneRecord(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":   func([]byte) []byte { return nil },
		"cut short": func(data []byte) []byte { return data[:len(data)-9] },
		"zeroed":    func(data []byte) []byte { clear(data[bytes.IndexByte(data, '\n')+5:]); return data },
		"null":      func([]byte) []byte { return []byte("null\nnull\nnull\n") },
	} {
		store := New(t.TempDir())
		record(t, store, 1)
		record(t, store, 2)
		newest := records(store.folder(kiln.Key))[0]
		data, err := os.ReadFile(newest)
		must(t, err)
		must(t, os.WriteFile(newest, damage(data), 0o600))
		if r := record(t, store, 3); len(r.Changes) != 1 || r.Changes[0].Message != "the version went from 1.0.1 to 1.0.3" {
			t.Errorf("%s: changes %v", name, r.Changes)
		}
		if got, skipped := scores(store); !slices.Equal(got, []int{3, 1}) || skipped.Damaged != 1 {
			t.Errorf("%s: kept %v, skipped %v", name, got, skipped)
		}
	}
}

func TestNewerRecordsStayAndOldDraftsGo(t *testing.T) {
	store := New(t.TempDir())
	record(t, store, 0)
	newer := filepath.Join(store.folder(kiln.Key), "0000000000000000001-a.jsonl")
	must(t, os.WriteFile(newer, []byte(`{"server": [], "format_version": 2}`), 0o600))
	must(t, os.WriteFile(newer+draftSuffix, []byte(`{"form`), 0o600))
	for number := range 12 {
		record(t, store, number)
	}
	if got, skipped := scores(store); len(got) != 10 || skipped != (Skipped{Newer: 1}) {
		t.Errorf("kept %v, skipped %v", got, skipped)
	}
	must(t, store.Forget(kiln.Key))
	if left, _ := filepath.Glob(filepath.Join(filepath.Dir(newer), "*")); !slices.Equal(left, []string{newer}) {
		t.Errorf("left %v", left)
	}
}

func TestOrderSurvivesAClockSetBack(t *testing.T) {
	store := New(t.TempDir())
	record(t, store, 1)
	folder := store.folder(kiln.Key)
	must(t, os.Rename(records(folder)[0], filepath.Join(folder, "9000000000000000000-a.jsonl")))
	record(t, store, 2)
	if got, _ := scores(store); !slices.Equal(got, []int{2, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestAChangeAcrossAnOutageIsReported(t *testing.T) {
	store := New(t.TempDir())
	record(t, store, 1)
	for range 11 {
		must(t, store.Record(kiln, &report.Report{Verdict: new(scoring.Inconclusive)}, &checks.Facts{}))
	}
	if r := record(t, store, 2); len(r.Changes) != 1 {
		t.Errorf("changes %v", r.Changes)
	}
}

func TestALoginIsNoChange(t *testing.T) {
	store := New(t.TempDir())
	for i, step := range []struct {
		login   bool
		tools   []string
		changes int
	}{{false, []string{"a"}, 0}, {true, []string{"a", "b"}, 0}, {false, []string{"a"}, 0}, {true, []string{"a", "b", "c"}, 1}} {
		r, facts := audited(1)
		facts.Surface.Value = &checks.Surface{}
		for _, name := range step.tools {
			facts.Surface.Value.Declarations = append(facts.Surface.Value.Declarations, checks.Declaration{Kind: checks.KindTool, Side: checks.SideEndpoint, Name: name})
		}
		must(t, store.Record(Server{Key: kiln.Key, Credentials: step.login}, r, facts))
		if len(r.Changes) != step.changes {
			t.Errorf("step %d: %v", i, r.Changes)
		}
	}
}

func TestFindByAnySide(t *testing.T) {
	store := New(t.TempDir())
	r, facts := audited(1)
	must(t, store.Record(Server{Key: "mcp:io.github.oven/kiln"}, r, facts))
	for key, want := range map[string]int{"mcp:io.github.oven/kiln": 1, "npm:@oven/kiln": 1, "github:oven/kiln/mcp": 1, "npm:kiln": 0} {
		if got, err := store.Find(key); err != nil || len(got) != want {
			t.Errorf("%s: got %v, %v", key, got, err)
		}
	}
}

func TestAnUnwritableStoreLeavesTheReportWhole(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	r, facts := audited(1)
	if err := New(file).Record(kiln, r, facts); err == nil || r.Changes == nil || len(r.Past) != 1 {
		t.Errorf("got %v, %+v", err, r)
	}
}

func TestStateDir(t *testing.T) {
	for _, c := range []struct{ system, variable, want string }{
		{"linux", "", "home/.local/state"}, {"darwin", "", "home/Library/Application Support"},
		{"windows", "", "home/AppData/Local"}, {"windows", "LOCALAPPDATA", "set"}, {"darwin", "XDG_STATE_HOME", "set"},
	} {
		getenv := func(name string) string { return map[string]string{c.variable: "set"}[name] }
		if got := filepath.ToSlash(stateDir(c.system, "home", getenv)); got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func BenchmarkRecordFiftyTools(b *testing.B) {
	store := New(b.TempDir())
	r, facts := audited(1)
	facts.Surface.Value = &checks.Surface{}
	for i := range 50 {
		facts.Surface.Value.Declarations = append(facts.Surface.Value.Declarations, checks.Declaration{
			Kind: checks.KindTool, Side: checks.SideEndpoint, Name: fmt.Sprint("tool", i), Description: string(bytes.Repeat([]byte("word "), 60)),
			InputSchema: []byte(`{"properties": {"a": {"type": "string", "description": "The first."}, "b": {"type": "number"}}}`),
		})
	}
	for b.Loop() {
		if err := store.Record(kiln, r, facts); err != nil {
			b.Fatal(err)
		}
	}
}
