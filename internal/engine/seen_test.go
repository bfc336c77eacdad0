package engine

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"should-compact/internal/checkpoint"
	"should-compact/internal/store"
	tt "should-compact/internal/transcripttest"
)

// A plantedStory is a random session in a real folder. Each line that the model saw starts with
// SEEN, and each that it did not with UNSEEN. Lines that it saw of a file which has since changed have STALE.
type plantedStory struct {
	*rand.Rand
	dir   string
	moves []tt.Move
	// context is all that the model has been sent or has written.
	context strings.Builder
}

func (s *plantedStory) lines(mark string) (text string) {
	for range 1 + s.IntN(1<<s.IntN(9)) {
		text += fmt.Sprintf("%s %d of the ledger\n", mark, s.Int())
	}
	return text
}

func (s *plantedStory) seen(mark string) string {
	text := s.lines(mark)
	s.context.WriteString(text)
	return text
}

func plant(t *testing.T, seed uint64) *plantedStory {
	t.Helper()
	s := &plantedStory{Rand: rand.New(rand.NewPCG(seed, 2)), dir: t.TempDir()}
	for n := range 5 + s.IntN(60) {
		path := filepath.Join(s.dir, fmt.Sprint("file", n))
		move := tt.Move{Size: 50_000, Thinking: s.lines("UNSEEN"), Withheld: s.lines("UNSEEN")}
		move.CallID = fmt.Sprintf("call_%024d|fc_%050d", n, n)
		switch kind := s.IntN(8); {
		case n == 0, kind == 0:
			move.Prompt = s.seen("SEEN")
		case kind == 1:
			move.Text = s.seen("SEEN")
		case kind == 2: // the start of a file
			move.Read, move.Output = path, s.seen("SEEN")
			tt.Write(t, path, move.Output+s.lines("UNSEEN"))
		case kind == 3: // a file that the user then rewrites
			move.Read, move.Output = path, s.seen("STALE")
			tt.Write(t, path, s.lines("UNSEEN"))
		case kind == 4:
			move.Command, move.Output = "cat "+path, s.seen("STALE")
			tt.Write(t, path, s.lines("UNSEEN"))
		case kind == 5:
			move.Edit = tt.Write(t, path, s.lines("UNSEEN"))
		default:
			move.Narration, move.Command, move.Output = s.seen("SEEN"), "go test", "FAIL\n"+s.seen("SEEN")
		}
		s.moves = append(s.moves, move)
	}
	return s
}

func TestOnlyWhatTheModelSawIsEverSentBack(t *testing.T) {
	quotedLine := regexp.MustCompile(`(?m)^SEEN .*$`)
	offeredID := regexp.MustCompile(`\bid ([^\s\]]*\d[^\s\],]*)`)
	for name, record := range tt.Recorders {
		t.Run(name, func(t *testing.T) {
			quoted := 0
			for seed := range uint64(25) {
				story := plant(t, seed)
				path := record(t, story.moves)
				recorded, _ := os.ReadFile(path)
				s := open(t, tt.Write(t, path, strings.Replace(string(recorded), `"cwd":"/shop"`, fmt.Sprintf(`"cwd":%q`, story.dir), 1)))
				_ = s.update(func(state *store.State) { state.Dir = story.dir })
				r, err := s.readInFull(sameModel)
				full, _ := s.writeFull(r, 2000+story.IntN(40_000), checkpoint.Options{})
				bundle, recallErr := s.Recall("UNSEEN ledger", 4000, false)
				if err != nil || recallErr != nil || full == "" || strings.Contains(full, "STALE") {
					t.Fatalf("seed %d: %v, %v, or text that no longer holds is in:\n%s", seed, err, recallErr, full)
				}
				sent := full + s.writeShort(r) + bundle.String()
				offered := offeredID.FindAllStringSubmatch(sent, -1)
				for _, id := range offered[:min(len(offered), 12)] {
					text, err := s.Fetch(id[1])
					if sent += text; err != nil || text == "" {
						t.Errorf("seed %d: the id %s fetches nothing: %v", seed, id[1], err)
					}
				}
				if strings.Contains(sent, "UNSEEN") {
					t.Fatalf("seed %d: what the model never saw is in:\n%s", seed, sent)
				}
				for _, line := range quotedLine.FindAllString(full, -1) {
					if quoted++; !strings.Contains(story.context.String(), line) {
						t.Errorf("seed %d: %q was never in the context", seed, line)
					}
				}
			}
			if quoted < 1000 {
				t.Errorf("only %d lines were quoted", quoted)
			}
		})
	}
}
