package evidence

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"net/http"
	"time"

	"belay/internal/tool"
)

type inspectArgs struct {
	Path string `json:"path"`
}

func (o Options) inspect(_ context.Context, args inspectArgs) (tool.Action, error) {
	return o.reading(args.Path, func(ctx context.Context, path string) (string, error) {
		file, info, err := o.Workspace.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		defer context.AfterFunc(ctx, func() { file.Close() })()
		sum256, sum1, sum5, c := sha256.New(), sha1.New(), md5.New(), &census{}
		size, err := io.Copy(io.MultiWriter(sum256, sum1, sum5, c), file)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%s\ntype: %s\nsize: %d bytes\nmode: %s\nmodified: %s\nentropy: %.1f bits a byte\nsha256: %x\nsha1: %x\nmd5: %x",
			path, kindOf(c.head), size, info.Mode(), info.ModTime().UTC().Format(time.RFC3339), c.entropy(size),
			sum256.Sum(nil), sum1.Sum(nil), sum5.Sum(nil)), nil
	})
}

// A census counts the bytes written to it, and keeps the first few.
type census struct {
	counts [256]int64
	head   []byte
}

func (c *census) Write(data []byte) (int, error) {
	const headSize = 512
	c.head = append(c.head, data[:min(len(data), headSize-len(c.head))]...)
	for _, b := range data {
		c.counts[b]++
	}
	return len(data), nil
}

// entropy nears 8 for what is compressed or encrypted.
func (c *census) entropy(size int64) (bits float64) {
	for _, count := range c.counts {
		if share := float64(count) / float64(size); count > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

// kindOf names a file by its first bytes. The table has what a programmer meets and a browser does not.
func kindOf(head []byte) string {
	if len(head) == 0 {
		return "empty"
	}
	for _, format := range []struct {
		at          int
		magic, name string
	}{
		{0, "\x7fELF", "ELF executable or library"},
		{0, "\xcf\xfa\xed\xfe", "Mach-O executable or library"},
		{0, "\xca\xfe\xba\xbe", "Java class or universal Mach-O"},
		{0, "MZ\x90\x00", "Windows executable or library"},
		{0, "SQLite format 3\x00", "SQLite database"},
		{0, "!<arch>\n", "ar archive"},
		{0, "\xfd7zXZ\x00", "xz data"},
		{0, "\x28\xb5\x2f\xfd", "Zstandard data"},
		{0, "7z\xbc\xaf\x27\x1c", "7-Zip archive"},
		{0, "\xd4\xc3\xb2\xa1", "pcap capture"},
		{0, "#!", "script"},
		{4, "1AY&SY", "bzip2 data"},
		{257, "ustar", "tar archive"},
	} {
		if bytes.HasPrefix(head[min(format.at, len(head)):], []byte(format.magic)) {
			return format.name
		}
	}
	return http.DetectContentType(head)
}
