package secret

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// addFile learns the credentials in the text of a secret file: settings in the
// manner of dotenv, INI, TOML, YAML or JSON, netrc entries, private keys, URLs
// with passwords, and bare tokens.
func (m *Masker) addFile(path, text string) {
	text = strings.ReplaceAll(text, "\r", "\n")
	switch strings.ToLower(filepath.Base(path)) {
	case ".netrc", "_netrc":
		m.learnNetrc(text)
	case ".pgpass", ".htpasswd":
		for line := range strings.Lines(text) {
			m.learnCredential("PASSWORD", line[strings.LastIndexByte(line, ':')+1:])
		}
	default:
		if !m.learnJSON(text) {
			m.learnLines(unnamed, text)
		}
	}
}

func (m *Masker) learnNetrc(text string) {
	fields := strings.Fields(text)
	for i := 1; i < len(fields); i++ {
		if before := strings.ToLower(fields[i-1]); before == "password" || before == "account" {
			m.learnCredential(before, unquote(fields[i]))
		}
	}
}

// learnJSON learns the strings of a JSON object, and reports whether text was one.
func (m *Masker) learnJSON(text string) bool {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &object) != nil {
		return false
	}
	decoder, name := json.NewDecoder(strings.NewReader(text)), ""
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if value, ok := token.(string); ok {
			if strings.HasPrefix(strings.TrimSpace(text[decoder.InputOffset():]), ":") {
				name = value
			} else {
				m.learnStored(name, value)
			}
		}
	}
	return true
}

// learnLines reads settings, commented out or not, and lines that are a secret
// in themselves, which it calls name.
func (m *Masker) learnLines(name, text string) {
	public := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(strings.TrimLeft(line, "#; \t"))
		bare := strings.TrimRight(line, `="'`)
		switch {
		case strings.Contains(line, "-----BEGIN ") && !strings.Contains(line, "-----END "):
			public = !strings.Contains(line, "PRIVATE") && !strings.Contains(line, "Static key")
		case strings.HasPrefix(line, "-----END "):
			public = false
		case public:
		case consistsOf(bare, urlSafe+"+/."):
			if len(bare) >= 16 && !isPath(bare) && isRandom(bare) && !isName(bare) {
				m.remember(name, bare)
			}
		default:
			if key, value, ok := cutSetting(line); ok && !strings.HasPrefix(key, "//") {
				m.learnStored(key, value)
			} else {
				m.learnURLs(name, line)
			}
		}
	}
}

// learnAssignments learns each name=value line whole, which hides a plain value
// there without hiding the same word elsewhere.
func (m *Masker) learnAssignments(text string) {
	for line := range strings.Lines(text) {
		if name, value, _ := strings.Cut(line, "="); strings.TrimSpace(value) != "" && !strings.Contains(name, `"`) {
			m.remember(strings.TrimSpace(name), strings.TrimSpace(line))
		}
	}
}

// cutSetting splits "name=value" or "name: value".
func cutSetting(line string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(line, "=")
	if before, after, found := strings.Cut(line, ": "); found && (!ok || len(before) < len(name)) {
		name, value, ok = before, after, true
	}
	// The name's last word drops "export", and the registry before an npm setting.
	name = strings.Trim(name, ` "'`+"\t")
	return name[strings.LastIndexAny(name, " \t:")+1:], unquote(strings.TrimSpace(value)), ok
}

// unquote returns a value without its quotes or the comment after it.
func unquote(value string) string {
	if value == "" || !strings.ContainsAny(value[:1], "\"'`") {
		value, _, _ = strings.Cut(strings.ReplaceAll(value, "\t#", " #"), " #")
		return strings.TrimSpace(value)
	}
	for end := 1; end < len(value); end++ {
		if value[end] == value[0] && !escapes(value, end-1) {
			return value[1:end]
		}
	}
	return value[1:]
}

// learnStored learns a setting of a secret file, where a value that looks
// generated is a secret under any name but that of an identifier or address.
func (m *Masker) learnStored(name, value string) {
	m.learnSetting(name, value)
	if isRandom(value) && !namesPublic(name) && consistsOf(value, urlSafe+"+/=!#$%^&*~") {
		m.learnCredential(name, value)
	}
}

func (m *Masker) learnSetting(name, value string) {
	m.learnURLs(name, value)
	// SORT_KEY=created_at is a key of another kind.
	isLabel := namesLookupKey(name) && !isRandom(value)
	if namesSecret(name) && !isLabel {
		m.learnCredential(name, value)
	}
}

func (m *Masker) learnCredential(name, value string) {
	value = strings.TrimSpace(value)
	if scheme, rest, ok := strings.Cut(value, " "); ok && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		value = rest
	}
	switch {
	case m.learnJSON(value), isPlain(value):
	case strings.Contains(value, "\n"), strings.Contains(value, `-----\n`):
		m.learnLines(name, strings.ReplaceAll(value, `\n`, "\n"))
	case !strings.Contains(value, "://") || isRandom(value):
		m.remember(name, value)
		m.remember(name, strings.NewReplacer(`\"`, `"`, `\$`, "$", `\\`, `\`).Replace(value))
	}
}

// learnURLs learns the passwords and the secret parameters of the URLs and connection strings in text.
func (m *Masker) learnURLs(name, text string) {
	if _, rest, ok := strings.Cut(text, "://"); ok {
		authority, _, _ := strings.Cut(rest, "/")
		info := authority[:max(0, strings.LastIndexByte(authority, '@'))]
		if user, password, ok := strings.Cut(info, ":"); ok {
			m.learnEscaped("PASSWORD", password)
		} else if isRandom(user) {
			m.learnEscaped(name, user)
		}
	}
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("?&; \"'", r) }) {
		if key, value, ok := strings.Cut(field, "="); ok && namesSecret(key) && !namesLookupKey(key) {
			m.learnEscaped(key, value)
		}
	}
}

func (m *Masker) learnEscaped(name, value string) {
	if decoded, err := url.PathUnescape(value); err == nil && !isPlain(decoded) {
		m.remember(name, decoded)
	}
	if !isPlain(value) {
		m.remember(name, value)
	}
}
