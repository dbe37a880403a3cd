package wire

// An ObjectScanner finds where a JSON object ends, in text that may come in
// pieces. It matches braces and does not validate.
type ObjectScanner struct {
	depth             int
	inString, escaped bool
}

// Scan reads the next piece and returns the offset in it just past the
// object's closing brace, or -1 if the object goes on.
func (s *ObjectScanner) Scan(piece string) int {
	for i := range len(piece) {
		switch c := piece[i]; {
		case s.escaped:
			s.escaped = false
		case c == '"':
			s.inString = !s.inString
		case s.inString:
			s.escaped = c == '\\'
		case c == '{':
			s.depth++
		case c == '}':
			if s.depth--; s.depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// InString reports whether the text so far ends inside a string.
func (s *ObjectScanner) InString() bool { return s.inString }
