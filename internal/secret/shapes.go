package secret

import "strings"

// An extent is what a shape made of the text after its lead.
type extent struct {
	// text[start:end] is the secret. It is empty when there is none.
	start, end int
	// read is how far the shape had to look. At the end of the text, it wants more.
	read int
}

// A measurer examines the candidate whose lead is text[at:body].
type measurer func(text string, at, body int) extent

const (
	digits      = "0123456789"
	upper       = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lower       = "abcdefghijklmnopqrstuvwxyz"
	alnum       = digits + upper + lower
	nameLetters = digits + upper + "_"
	urlSafe     = alnum + "-_"
	base64Set   = alnum + "+/="
	// longestToken bounds what a shape reads, and so what a stream holds back.
	longestToken = 16 << 10
)

// shapes lists the tokens that their issuers made recognisable.
func shapes() []pattern {
	all := []pattern{
		{"://", "PASSWORD", urlPassword, false},
		{"PRIVATE KEY-----", "PRIVATE_KEY", keyBlock, false},
		{"PRIVATE KEY BLOCK-----", "PRIVATE_KEY", keyBlock, false},
		{"eyJ", "JWT", webToken, true},
	}
	for _, kind := range []struct {
		name, leads, letters string
		shortest             int
	}{
		{"API_KEY", "sk- xai- gsk_ pplx-", urlSafe, 20},
		{"AWS_KEY_ID", "AKIA ASIA", digits + upper, 16},
		{"GITHUB_TOKEN", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", alnum + "_", 30},
		{"GITLAB_TOKEN", "glpat- glrt- gldt-", urlSafe, 20},
		{"GOOGLE_KEY", "AIza GOCSPX- ya29.", urlSafe, 28},
		{"SLACK_TOKEN", "xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", urlSafe, 20},
		{"SLACK_WEBHOOK", "hooks.slack.com/services/", alnum + "/", 30},
		{"STRIPE_KEY", "sk_live_ sk_test_ rk_live_ whsec_", alnum, 20},
		{"NPM_TOKEN", "npm_", alnum, 36},
		{"PYPI_TOKEN", "pypi-AgE", urlSafe, 50},
		{"HF_TOKEN", "hf_", alnum, 34},
		{"SENDGRID_KEY", "SG.", urlSafe + ".", 60},
		{"TOKEN", "dop_v1_ shpat_ hvs. dckr_pat_ lin_api_ AGE-SECRET-KEY-1", urlSafe, 24},
	} {
		for lead := range strings.FieldsSeq(kind.leads) {
			all = append(all, pattern{lead, kind.name, token(kind.letters, kind.shortest), true})
		}
	}
	return all
}

// runEnd returns where the run of letters that begins at a position ends.
func runEnd(text string, at int, letters string) int {
	limit := min(len(text), at+longestToken)
	return limit - len(strings.TrimLeft(text[at:limit], letters))
}

// token measures a lead followed by enough letters that look drawn by chance.
func token(letters string, shortest int) measurer {
	return func(text string, at, body int) extent {
		end := runEnd(text, body, letters)
		if end-body < shortest || !isDrawn(text[body:end]) {
			return extent{read: end}
		}
		return extent{at, end, end}
	}
}

// isDrawn tells a token's body from a placeholder or a hyphenated name.
func isDrawn(body string) bool {
	longest, distinct := 0, map[rune]bool{}
	for part := range strings.FieldsFuncSeq(body, isSeparator) {
		longest = max(longest, len(part))
		for _, r := range part {
			distinct[r] = true
		}
	}
	return isRandom(body) && !strings.Contains(body, "EXAMPLE") ||
		longest >= 16 && len(distinct) >= 8 && !isPlaceholder(body)
}

// beginsWord tells the lead in "key=sk-" from the one in "task-". An escape such
// as \n or %3D, or the end of a colour code, is no part of a word.
func beginsWord(text string, at int) bool {
	before := text[max(0, at-3):at]
	n := len(before)
	return n == 0 || !strings.Contains(alnum, before[n-1:]) || escapeStart(text, at-1) < at-1 ||
		n == 3 && before[0] == '%' || n > 1 && before[n-1] == 'm' && consistsOf(before[n-2:n-1], digits+"[")
}

// webToken measures header.payload.signature, where the first two encode JSON objects.
func webToken(text string, at, body int) extent {
	read := runEnd(text, body, urlSafe+".")
	whole := strings.TrimRight(text[at:read], ".")
	parts := strings.SplitN(whole, ".", 3)
	if len(parts) < 3 || !strings.HasPrefix(parts[1], "eyJ") || len(parts[2]) < 16 {
		return extent{read: read}
	}
	return extent{at, at + len(whole), read}
}

// urlPassword measures the password in ://user:password@host.
func urlPassword(text string, _, body int) extent {
	read := runEnd(text, body, urlSafe+".~%!$&*+=^:@")
	info := text[body:read]
	colon, at := strings.IndexByte(info, ':'), strings.LastIndexByte(info, '@')
	if colon < 0 || at < colon || isPlain(info[colon+1:at]) {
		return extent{read: read}
	}
	return extent{body + colon + 1, body + at, read}
}

// keyBlock measures the body of a private key, whatever a tool has put before
// its lines. A quote ends it, so that it never spans two strings of a program.
func keyBlock(text string, at, body int) extent {
	const shortestLine, longestGap = 40, 200
	if before := text[max(0, at-lookBehind):at]; strings.LastIndex(before, "BEGIN ") <= strings.LastIndex(before, "END ") {
		return extent{}
	}
	e := extent{start: body, end: body, read: body}
	for e.read < min(len(text), body+longestToken, e.end+longestGap) {
		end := runEnd(text, e.read, base64Set)
		switch {
		case end-e.read >= shortestLine:
			if e.end == body {
				e.start = e.read
			}
			e.end = end
		case strings.HasPrefix(text[e.read:], "-----END"):
			if e.end > body {
				e.end = e.read
			}
			return e
		case text[e.read] == '"' && !escapes(text, e.read-1):
			return e
		}
		e.read = max(end, e.read+1)
	}
	return e
}
