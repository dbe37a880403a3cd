package secret

import (
	"slices"
	"strings"

	"belay/internal/proc"
)

// CleanEnv returns env without credentials and the sockets of agents that hold
// them. The variables named in keep stay whatever they hold.
func CleanEnv(env proc.Env, keep ...string) proc.Env {
	tokens := NewMasker()
	// A later entry wins, so dropping only that one would bring back an earlier value.
	dropped := map[string]bool{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if isAgent(name) || namesSecret(name) && !isSwitch(value) || tokens.Find(value) != nil {
			dropped[name] = !slices.Contains(keep, name)
		}
	}
	return slices.DeleteFunc(append(proc.Env{}, env...), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return dropped[name]
	})
}

// isAgent reports whether a variable leads to a program that answers with the user's authority.
func isAgent(name string) bool {
	switch strings.ToUpper(name) {
	case "SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS", "GIT_ASKPASS", "SUDO_ASKPASS", "GPG_AGENT_INFO",
		"GNOME_KEYRING_CONTROL", "DBUS_SESSION_BUS_ADDRESS", "KRB5CCNAME", "VSCODE_GIT_IPC_HANDLE",
		"VSCODE_IPC_HOOK_CLI", "DOCKER_HOST", "CONTAINER_HOST", "KUBECONFIG", "BW_SESSION":
		return true
	}
	return strings.HasPrefix(name, "OP_SESSION_")
}

// words splits the name of a variable or setting.
func words(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r < 'A' || r > 'Z' })
}

// namesSecret reports whether a name says that its value is a credential.
func namesSecret(name string) bool {
	parts := words(name)
	if len(parts) == 0 || namesPublic(name) {
		return false
	}
	switch parts[len(parts)-1] {
	case "KEY", "KEYS", "PASS", "PAT", "PW", "AUTH", "AUTHORIZATION", "SALT", "PEPPER", "DSN", "COOKIE":
		return !strings.HasPrefix(name, "GIT_CONFIG_KEY_")
	case "PWD":
		return len(parts) > 1
	}
	joined := strings.Join(parts, "")
	return slices.ContainsFunc(parts, func(word string) bool { return strings.HasSuffix(word, "TOKEN") }) ||
		slices.ContainsFunc([]string{
			"SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "ACCESSKEY", "ACCOUNTKEY", "PRIVATEKEY", "WEBHOOK",
		}, func(word string) bool { return strings.Contains(joined, word) })
}

// namesPublic reports whether a name says that its value identifies or locates something.
func namesPublic(name string) bool {
	parts := words(name)
	if len(parts) == 0 || slices.Contains(parts, "WEBHOOK") || strings.HasSuffix(name, "ACCESS_KEY_ID") {
		return false
	}
	switch parts[len(parts)-1] {
	case "ID", "NAME", "TYPE", "SHA", "COMMIT", "VERSION", "MODEL", "BUCKET", "FILE", "PATH", "DIR", "TTL", "LENGTH",
		"LIMIT", "URL", "URI", "ENDPOINT", "HOST":
		return true
	}
	return slices.Contains(parts, "PUBLIC") || slices.Contains(parts, "PUBLISHABLE")
}

// namesLookupKey reports whether a name is that of a key in a table or cache, which opens nothing.
func namesLookupKey(name string) bool {
	parts := words(name)
	return len(parts) > 1 && parts[len(parts)-1] == "KEY" && slices.Contains([]string{
		"SORT", "CACHE", "PARTITION", "PRIMARY", "FOREIGN", "ROUTING", "STORAGE", "PROJECT", "OBJECT", "HASH", "RANGE",
	}, parts[len(parts)-2])
}

func isSwitch(value string) bool {
	switch strings.ToLower(value) {
	case "", "0", "1", "true", "false", "yes", "no", "on", "off":
		return true
	}
	return false
}
