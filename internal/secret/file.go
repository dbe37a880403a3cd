// Package secret keeps credentials away from models, logs and commands. It
// knows which files and variables hold them, and masks their values in text.
package secret

import (
	"path"
	"strings"
)

// IsFile reports whether a file holds credentials, judging by its path alone,
// in any letter case. Templates such as .env.example and public keys are ordinary.
func IsFile(file string) bool {
	dir, name := path.Split(strings.ToLower(strings.ReplaceAll(file, `\`, "/")))
	// Windows opens the same file whatever stream, dots or spaces end its name,
	// and an editor's backup holds what the file held.
	name, _, _ = strings.Cut(name, ":")
	name = strings.TrimRight(name, ". ~")
	return (isSecretName(name) || isSecretIn("/"+dir, name)) && !isTemplate(name)
}

func isTemplate(name string) bool {
	switch path.Ext(name) {
	case ".pub", ".md", ".ts", ".js", ".mjs", ".go", ".py":
		return true
	}
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' }) {
		switch part {
		case "example", "sample", "template", "tmpl", "dist", "defaults", "schema":
			return isDotenv(name) || strings.HasSuffix(name, part)
		}
	}
	return false
}

func isDotenv(name string) bool {
	rest, ok := strings.CutPrefix(name, ".env")
	return ok && (rest == "" || strings.ContainsAny(rest[:1], ".-_")) || path.Ext(name) == ".env"
}

func isSecretName(name string) bool {
	switch name {
	case ".envrc", ".dev.vars", ".npmrc", ".netrc", "_netrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd",
		".git-credentials", ".vault-token", ".s3cfg", ".credentials.json", "credentials.tfrc.json",
		"application_default_credentials.json":
		return true
	}
	switch path.Ext(name) {
	case ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx":
		return true
	case ".pem", ".key":
		return !isPublicKey(name)
	}
	for _, key := range []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
		if strings.HasPrefix(name, key) {
			return true
		}
	}
	return isDotenv(name)
}

func isPublicKey(name string) bool {
	stem := strings.TrimSuffix(name, path.Ext(name))
	last := stem[strings.LastIndexAny(stem, ".-_")+1:]
	return last == "pub" || last == "pubkey" || strings.HasPrefix(stem, "public") || last == "public"
}

// isSecretIn judges the names that are secret only in one folder. dir begins and ends with a slash.
func isSecretIn(dir, name string) bool {
	switch {
	case strings.Contains(dir, "/.ssh/"):
		return name != "" && name != "known_hosts" && name != "authorized_keys"
	case strings.Contains(dir, "/.gnupg/"):
		return name != ""
	}
	switch path.Base(dir) + "/" + name {
	case ".aws/credentials", ".docker/config.json", ".kube/config", ".cargo/credentials", ".cargo/credentials.toml",
		".gem/credentials", "gh/hosts.yml", ".belay/auth.json", ".belay/server.json", ".codex/auth.json":
		return true
	}
	return false
}
