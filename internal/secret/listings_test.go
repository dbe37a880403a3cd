package secret

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"belay/internal/disk"
	"belay/internal/watch"
)

// plant makes a tree of folders, and returns once their stamps have settled.
func plant(t testing.TB, count int) (root string, folders []string) {
	root = t.TempDir()
	if !watch.StampsShowAll(root) {
		t.Skip("listings are not kept on this file system")
	}
	for i := range count {
		folders = append(folders, filepath.Join(root, fmt.Sprint(i%10), fmt.Sprint(i)))
		if err := os.MkdirAll(folders[i], 0o700); err != nil {
			t.Fatal(err)
		}
	}
	settle()
	return root, folders
}

func settle() {
	for made := (disk.Stamp{Changed: time.Now().UnixNano()}); !made.SettledBy(time.Now()); {
		time.Sleep(time.Millisecond)
	}
}

func searchAgain(file, root string) (found []string) {
	m := NewMasker()
	m.WatchAgain(file, root)
	m.Await()
	for _, e := range m.files.Load().entries {
		if !e.folder {
			found = append(found, e.path)
		}
	}
	slices.Sort(found)
	return found
}

func TestKeptListingsHideNoSecretFile(t *testing.T) {
	t.Parallel()
	root, folders := plant(t, fewListings+1)
	file := filepath.Join(t.TempDir(), "listings")
	if searchAgain(file, root); !disk.Exists(file) {
		t.Fatal("no listings were kept")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 12 {
		for range 10 {
			// A change that fails, as in a folder that has moved, is no change.
			folder, other := folders[random.IntN(20)], folders[random.IntN(20)]
			status, _ := disk.Stat(folder)
			modified := time.Unix(0, status.Modified)
			switch random.IntN(7) {
			case 0:
				_ = os.Remove(filepath.Join(folder, ".env"))
			case 1:
				_ = os.Rename(folder, filepath.Join(other, ".ssh"))
			case 2:
				_ = os.MkdirAll(filepath.Join(folder, "new"), 0o700)
			default:
				_ = os.WriteFile(filepath.Join(folder, []string{".env", "plain", "new/a.pem"}[random.IntN(3)]), nil, 0o600)
			}
			_ = os.Chtimes(folder, modified, modified) // as tar and rsync do
		}
		if round%2 == 0 {
			settle()
		}
		var want []string
		_ = filepath.WalkDir(root, func(path string, e fs.DirEntry, _ error) error {
			if !e.IsDir() && IsFile(path) {
				want = append(want, path)
			}
			return nil
		})
		if slices.Sort(want); !slices.Equal(searchAgain(file, root), want) || want == nil {
			t.Fatalf("round %d: found %q, want %q", round, searchAgain(file, root), want)
		}
	}
}

// BenchmarkSearch looks for secret files in 10,000 folders.
func BenchmarkSearch(b *testing.B) {
	root, _ := plant(b, 10_000)
	for name, file := range map[string]string{"afresh": "", "again": filepath.Join(b.TempDir(), "listings")} {
		searchAgain(file, root)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				searchAgain(file, root)
			}
		})
	}
}
