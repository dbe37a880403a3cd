package trail

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// Key names the repository, alike in every clone and worktree of it.
func (t *Trail) Key(ctx context.Context) string {
	t.keyOnce.Do(func() {
		// The answer is kept, so a cancelled caller must not spoil it.
		if t.key = originKey(t.git.Origin(context.WithoutCancel(ctx))); strings.Trim(t.key, ".") != "" {
			return
		}
		main, _ := filepath.EvalSymlinks(t.repo.CommonDir)
		if filepath.Base(main) == ".git" {
			main = filepath.Dir(main)
		}
		t.key = fmt.Sprintf("local__%s-%d", tame(filepath.Base(main)), cksum(main))
	})
	return t.key
}

// originKey makes the same name of a repository's ssh and https addresses.
func originKey(url string) string {
	if scheme, rest, ok := strings.Cut(url, "://"); ok && !strings.ContainsAny(scheme, "/@:") {
		url = rest
	}
	if user, rest, ok := strings.Cut(url, "@"); ok && !strings.Contains(user, "/") {
		url = rest
	}
	url = strings.TrimSuffix(strings.TrimRight(strings.Replace(url, ":", "/", 1), "/"), ".git")
	return tame(flat(url))
}

// flat makes one file name of a name with slashes.
func flat(name string) string { return strings.ReplaceAll(name, "/", "__") }

func tame(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 'A' <= r && r <= 'Z':
			return r - 'A' + 'a'
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9', r == '.', r == '-':
			return r
		}
		return '_'
	}, name)
}

// cksum is the checksum of the POSIX program, which hash/crc32 does not have:
// it takes the high bit first, and ends with the length.
func cksum(text string) (sum uint32) {
	data := []byte(text)
	for n := len(text); n > 0; n >>= 8 {
		data = append(data, byte(n))
	}
	for _, b := range data {
		sum ^= uint32(b) << 24
		for range 8 {
			sum = sum<<1 ^ sum>>31*0x04C11DB7
		}
	}
	return ^sum
}
