package api

import (
	"crypto/sha256"
	"encoding/base64"
)

// A CodeRequest asks for a code, which passes the caller's sign-in on to a
// terminal or a browser without the caller's key.
type CodeRequest struct {
	Name      string `json:"name,omitempty" jsonschema:"The name of the key that the code buys."`
	Challenge string `json:"challenge,omitempty" jsonschema:"An S256 challenge of RFC 7636. Without one, the code buys a key that expires in seven days."`
}

// A LoginCode buys one key, once, within two minutes.
type LoginCode struct {
	Code string `json:"code"`
}

// A Redemption trades a code for a key that stands in for the one that asked for the code.
type Redemption struct {
	Code     string `json:"code"`
	Verifier string `json:"verifier,omitempty" jsonschema:"What the code's challenge was made from."`
}

// Challenge returns the S256 challenge of a verifier, or "" for none.
func Challenge(verifier string) string {
	if verifier == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(verifier))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}
