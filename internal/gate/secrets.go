package gate

import (
	"os"
	"slices"
	"strings"

	"belay/internal/cmdline"
	"belay/internal/secret"
	"belay/internal/workspace"
)

func encodes(c cmdline.Call) bool {
	return cmdline.Among(c.Name(), "base64 base32 basenc xxd od hexdump rev fold uuencode")
}

// prints reports whether a program is known to show the files that it is given.
func prints(c cmdline.Call) bool {
	return encodes(c) || cmdline.Among(c.Name(), "cat head tail tac nl less more grep rg sed awk cut sort strings jq diff")
}

// secretsShown refuses a secret file where masking would not hold: one outside the
// workspace, whose values are unknown, or one that is encoded or sent away.
func (j *judge) secretsShown(script cmdline.Script) {
	unmasked := j.outside || slices.ContainsFunc(script.Calls, encodes)
	for _, c := range script.Calls {
		if !prints(c) && !j.outside {
			continue
		}
		for _, word := range c.Words[1:] {
			word.Text = word.Text[strings.LastIndexAny(word.Text, "=@")+1:]
			j.secretShown(word, c.Dir, unmasked)
		}
	}
	for _, redirect := range script.Redirects {
		if !redirect.Write {
			j.secretShown(redirect.File, redirect.Dir, unmasked)
		}
	}
}

func (j *judge) secretShown(word cmdline.Word, dir string, unmasked bool) {
	if !unmasked && !secret.IsFile(word.Text) {
		return
	}
	found, _ := j.targets(word, dir)
	for _, t := range found {
		linked := j.Linked != nil && slices.Contains(j.Linked(), t.written)
		if !linked && !secret.IsFile(t.path) && !secret.IsFile(t.written) || t.inside && !unmasked {
			continue
		}
		if _, err := os.Stat(t.written); err == nil {
			j.bound("%s %v.", word.Text, workspace.ErrSecret)
		}
	}
}
