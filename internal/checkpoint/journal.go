package checkpoint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"belay/internal/disk"
	"belay/internal/git"
)

const journalFormat = 1

// The files of one turn. The last two exist only until it ends.
const (
	journalExt  = ".jsonl"
	lockExt     = ".lock"
	manifestExt = ".tree"
)

// A record is one line of a turn's journal. One of its fields is set.
type record struct {
	Start *start `json:"start,omitempty"`
	// Action opens the records that announce one, with the name that [Naming] gave it.
	Action *string `json:"action,omitempty"`
	// Intent comes before an edit, with the state that it will replace.
	Intent *change `json:"intent,omitempty"`
	// Change is the turn's own. Outside is anyone else's, and only keeps the manifest current.
	Change  *change `json:"change,omitempty"`
	Outside *change `json:"outside,omitempty"`
	// Baseline says that the manifest is written.
	Baseline *baseline `json:"baseline,omitempty"`
	// Commands is how many run from here on.
	Commands *int `json:"commands,omitempty"`
	// Head is where the turn left HEAD.
	Head *git.Head `json:"head,omitempty"`

	// Applying opens an undo or a redo, and Mark closes it.
	Applying bool      `json:"applying,omitempty"`
	Adopt    *adoption `json:"adopt,omitempty"`
	Mark     *mark     `json:"mark,omitempty"`
}

type start struct {
	Format int `json:"format"`
	Turn
	Time  time.Time `json:"time"`
	Roots roots     `json:"roots"`
}

type baseline struct {
	Head git.Head `json:"head"`
	Gaps []change `json:"gaps,omitempty"`
}

// An adoption replaces one of a turn's changes by one that ends, or starts, at
// what the user had there. A forced undo or redo can so be reversed.
type adoption struct {
	Index int    `json:"index"`
	With  change `json:"with"`
}

// A mark says that some of a turn's changes were undone by the undo that began
// at Undone, or, if that is 0, redone.
type mark struct {
	Indexes []int `json:"indexes"`
	Undone  int64 `json:"undone,omitempty"`
}

func (s *store) turnsDir() string { return filepath.Join(s.dir, "turns") }

func (s *store) turnFile(number int, ext string) string {
	return filepath.Join(s.turnsDir(), strconv.Itoa(number)+ext)
}

// numbers lists the turns that have a file of this kind, oldest first.
func (s *store) numbers(ext string) ([]int, error) {
	files, err := names(s.turnsDir())
	var numbers []int
	for _, name := range files {
		if number, err := strconv.Atoi(strings.TrimSuffix(name, ext)); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// A journal is a turn's file, open for appending.
type journal struct {
	file *os.File
	pack *pack
	// torn is set while the file may end in half a line.
	torn bool
	// ahead holds the syncs of the pack that began before a commit asked for them.
	ahead errgroup.Group
}

func (s *store) openJournal(number int) (*journal, error) {
	f, err := os.OpenFile(s.turnFile(number, journalExt), os.O_WRONLY|os.O_APPEND|os.O_CREATE, disk.FileMode)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	return &journal{file: f, pack: s.pack, torn: err != nil || info.Size() > 0}, nil
}

// append returns once the records would survive the death of this process.
func (j *journal) append(records ...record) error {
	if len(records) == 0 {
		return nil
	}
	var lines bytes.Buffer
	if j.torn {
		lines.WriteByte('\n')
	}
	encoder := json.NewEncoder(&lines)
	for _, r := range records {
		if err := encoder.Encode(r); err != nil {
			return err
		}
	}
	_, err := j.file.Write(lines.Bytes())
	j.torn = err != nil
	return err
}

// commit returns once the records and every content would survive a power cut.
func (j *journal) commit(records ...record) error {
	if err := errors.Join(j.ahead.Wait(), j.pack.sync(), j.append(records...)); err != nil {
		return err
	}
	return j.file.Sync()
}

// syncAhead starts on the next commit's work, so that it is done while the model thinks.
func (j *journal) syncAhead() { j.ahead.Go(j.pack.sync) }

// amend adds records to the journal of a turn that is not running.
func (s *store) amend(number int, records ...record) error {
	j, err := s.openJournal(number)
	if err != nil {
		return err
	}
	return errors.Join(j.commit(records...), j.file.Close())
}

// readJournal returns a turn's records, without any line that a crash tore.
func (s *store) readJournal(number int) ([]record, error) {
	path := s.turnFile(number, journalExt)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var records []record
	for line := range bytes.Lines(data) {
		var r record
		if json.Unmarshal(line, &r) == nil {
			records = append(records, r)
		}
	}
	if len(records) == 0 || records[0].Start == nil || len(records[0].Start.Roots) == 0 {
		return nil, nil
	}
	if records[0].Start.Format > journalFormat {
		return nil, fmt.Errorf("%s was written by a later belay: update belay", path)
	}
	return records, nil
}

func changeRecords(changes []change) []record {
	records := make([]record, len(changes))
	for i := range changes {
		records[i].Change = &changes[i]
	}
	return records
}
