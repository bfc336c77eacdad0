package recall

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"should-compact/internal/names"
	"should-compact/internal/plain"
	"should-compact/session"
)

// Limits that keep a search fast in a session of any size.
const (
	maxTerms      = 48
	maxCandidates = 120
	// maxMatches bounds the chunks that BM25 is worked out for.
	maxMatches = 4000
	// sentence is the number of terms from which a query describes work, and
	// does not just name a thing to look up.
	sentence = 6
)

// A candidate is a chunk that might be returned, and what speaks for it.
type candidate struct {
	chunk
	id      int64
	session string
	// agent is the one that saw it, and task what that was launched for. isOwn is set if it is the one asking.
	agent, task string
	isOwn       bool
	// match is its BM25 score, and age how far back it lies, in lines.
	match     float64
	age       int
	retrieved int
	// editAffinity is 1 for an edited file that goes with the current task, and less for other edited files.
	editAffinity float64
	stale        bool
}

// A task is what the session is working on now.
type task struct {
	names names.Use
	files []string
	// request is the latest prompt.
	request string
}

func taskOf(tail session.Tail) task {
	t := task{names: names.UseIn(tail.Steps, 0.85)}
	for _, step := range tail.Steps {
		if step.Kind == session.Prompt && step.Text != "" {
			t.request = plain.Head(step.Text, 1000)
		}
		for _, call := range step.Calls {
			if call.Action == session.Read || call.Changes() {
				t.files = append(t.files, call.Target)
			}
		}
	}
	return t
}

const columns = "SELECT chunks.id, source, line, label, file, text, retrieved, agent, " +
	"(SELECT task FROM launches WHERE launches.agent = chunks.agent), "

func (x index) candidates(text string, t task) []*candidate {
	var found []*candidate
	last := x.count("SELECT max(line) FROM chunks WHERE agent = ?", x.source.Asker)
	collect := func(row *sqlite3.Stmt) {
		c := &candidate{
			id: row.ColumnInt64(0), session: x.source.Session, retrieved: row.ColumnInt(6), match: -row.ColumnFloat(9),
			age: last - row.ColumnInt(2), agent: row.ColumnText(7), task: row.ColumnText(8),
			chunk: chunk{row.ColumnText(1), row.ColumnInt(2), row.ColumnText(3), row.ColumnText(4), row.ColumnText(5)},
		}
		c.isOwn = c.session == "" && c.agent == x.source.Asker
		if !slices.ContainsFunc(found, func(other *candidate) bool { return other.id == c.id }) {
			found = append(found, c)
		}
	}
	open := strings.TrimSpace(text) == ""
	if open {
		text = t.request
	}
	words := distinctTerms(plain.Head(text, 8000), maxTerms)
	if expression, from := x.expression(words); expression != "" {
		x.query(columns+"score FROM (SELECT rowid, bm25(words) AS score FROM words WHERE words MATCH ? AND rowid "+
			">= ? ORDER BY score, rowid DESC LIMIT ?) AS best "+
			"JOIN chunks ON chunks.id = best.rowid ORDER BY score", collect, expression, from, maxCandidates)
	}
	// What the agent is about to do rests on recent things that its words do not name.
	if x.source.Session == "" && (open || len(found) > 0 && len(strings.Fields(text)) >= sentence) {
		x.query(columns+"0 FROM chunks WHERE agent = ? ORDER BY line DESC, id LIMIT ?",
			collect, x.source.Asker, 2*maxCandidates)
	}
	byAgent := map[string][]*candidate{}
	for _, c := range found {
		if c.file != "" {
			byAgent[c.agent] = append(byAgent[c.agent], c)
		}
	}
	for agent, theirs := range byAgent {
		x.weighFiles(agent, theirs, t)
	}
	return found
}

// expression returns a query for any of the rarest terms, and the first chunk to
// apply it to. Common terms add little to a score and most of the time.
func (x index) expression(words []string) (expression string, from int) {
	counts := map[string]int{}
	for _, word := range words {
		// Terms hold no quotes, so a quoted one is never read as an operator.
		counts[`"`+word+`"`] = x.count("SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)",
			`"`+word+`"`, maxMatches)
	}
	var chosen []string
	for term, count := range counts {
		if count > 0 {
			chosen = append(chosen, term)
		}
	}
	slices.SortFunc(chosen, func(a, b string) int { return cmp.Or(counts[a]-counts[b], strings.Compare(a, b)) })
	total := 0
	for i, term := range chosen {
		total += counts[term]
		if total > maxMatches && i > 0 {
			chosen = chosen[:i]
			break
		}
	}
	if len(chosen) > 0 && counts[chosen[0]] == maxMatches {
		from = x.count("SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT 1 OFFSET ?", chosen[0],
			maxMatches-1)
	}
	return strings.Join(chosen, " OR "), from
}

// weighFiles marks the candidates from files that were edited: whether later than
// the excerpt, and whether in one turn with a file of the current task.
func (x index) weighFiles(agent string, found []*candidate, t task) {
	lastEdit, turnsOf := map[string]int{}, map[string][]int{}
	x.query("SELECT file, turn, max(line) FROM edits WHERE agent = ? GROUP BY file, turn", func(row *sqlite3.Stmt) {
		file := row.ColumnText(0)
		lastEdit[file], turnsOf[file] = max(lastEdit[file], row.ColumnInt(2)), append(turnsOf[file], row.ColumnInt(1))
	}, agent)
	current := map[int]bool{}
	for _, file := range t.files {
		for _, turn := range turnsOf[file] {
			current[turn] = true
		}
	}
	for _, c := range found {
		c.stale = lastEdit[c.file] > c.line
		if lastEdit[c.file] > 0 {
			c.editAffinity = 0.5
		}
		if slices.ContainsFunc(turnsOf[c.file], func(turn int) bool { return current[turn] }) {
			c.editAffinity = 1
		}
	}
}

// noteRetrieval remembers what was returned. Failing to only loses a small boost.
func (x index) noteRetrieval(chosen []*candidate) {
	x.script("PRAGMA busy_timeout = 50; BEGIN")
	for _, c := range chosen {
		if c.session == x.source.Session {
			x.exec("UPDATE chunks SET retrieved = retrieved + 1 WHERE id = ?", c.id)
		}
	}
	x.script("COMMIT")
}
