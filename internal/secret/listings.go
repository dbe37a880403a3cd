package secret

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"belay/internal/disk"
	"belay/internal/watch"
)

// A listing is what a search wants of a folder: the names of its secret files,
// and of the folders to search next. Each name ends in a slash.
type listing struct{ files, folders string }

func list(folder string) (listing, error) {
	children, err := os.ReadDir(folder)
	var files, folders strings.Builder
	for _, child := range children {
		if name := child.Name(); child.IsDir() && !holdsOthersCode(name) {
			folders.WriteString(name + "/")
		} else if !child.IsDir() && IsFile(folder+string(os.PathSeparator)+name) {
			files.WriteString(name + "/")
		}
	}
	return listing{files.String(), folders.String()}, err
}

func holdsOthersCode(folder string) bool {
	switch folder {
	case ".git", ".hg", ".svn", "node_modules", "bower_components", "vendor", "site-packages", ".venv", "venv", ".tox",
		"__pycache__", ".mypy_cache", ".cache", ".gradle", ".next", ".terraform", ".yarn", "target", "Pods":
		return true
	}
	return false
}

// fewListings are made sooner than a file of them is written.
const fewListings = 200

// A shelf keeps the listings of one search for the next process, which then
// lists only the folders that have changed. It holds names, never a secret.
type shelf struct {
	file string
	// header names the format and the program, since another may call other files secret.
	header string
	// device is the one file system whose folders are kept.
	device uint64
	// earlier are by a folder's path and stamp.
	earlier map[string]listing

	mu      sync.Mutex
	records []string
	made    int
}

// openShelf returns nil unless every change to a folder under root is sure to show in its stamp.
func openShelf(file, root string) *shelf {
	program, programErr := disk.Stat("/proc/self/exe")
	top, err := disk.Stat(root)
	if programErr != nil || err != nil || !watch.StampsShowAll(root) {
		return nil
	}
	s := &shelf{file: file, header: fmt.Sprintln("belay listings 1", program), device: top.Device}
	data, _ := os.ReadFile(file) // what is missing is listed
	if records, current := strings.CutPrefix(string(data), s.header); current {
		fields := strings.Split(records, "\x00")
		for s.earlier = make(map[string]listing, len(fields)/3); len(fields) > 3; fields = fields[3:] {
			s.earlier[fields[0]] = listing{fields[1], fields[2]}
		}
	}
	return s
}

// list is [list] for a folder with a settled stamp.
func (s *shelf) list(folder string, status disk.Status) (found listing, err error) {
	if s == nil || status.Device != s.device {
		return list(folder)
	}
	key := keyOf(folder, status.Stamp)
	found, known := s.earlier[key]
	if !known {
		if found, err = list(folder); err != nil {
			return found, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.records = append(s.records, key, found.files, found.folders)
	if !known {
		s.made++
	}
	return found, nil
}

func keyOf(folder string, stamp disk.Stamp) string {
	key := make([]byte, 0, 256)
	for _, number := range [...]int64{int64(stamp.Inode), stamp.Modified, stamp.Changed} {
		key = append(strconv.AppendInt(key, number, 32), ' ')
	}
	return string(append(key, folder...))
}

func (s *shelf) save() {
	if s != nil && s.made > fewListings {
		_ = disk.WriteFile(s.file, []byte(s.header+strings.Join(s.records, "\x00")+"\x00")) // then the next search lists them too
	}
}
