package secret

import (
	"slices"
	"strings"

	"belay/internal/proc"
)

// CleanEnv returns env without credentials and the sockets of agents that hold
// them. The variables named in keep stay whatever they hold.
func CleanEnv(env proc.Env, keep ...string) proc.Env {
	var shapes Masker
	// A later entry wins, so dropping only that one would bring back an earlier value.
	dropped := map[string]bool{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if isAgent(name) || namesSecret(name) && !isSwitch(value) || shapes.Find(value) != nil {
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

// namesSecret reports whether the name of a variable or setting says that its value is a credential.
func namesSecret(name string) bool {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r < 'A' || r > 'Z' })
	if len(words) == 0 || slices.Contains(words, "PUBLIC") || slices.Contains(words, "PUBLISHABLE") {
		return false
	}
	switch words[len(words)-1] {
	case "KEY", "KEYS", "PASS", "PAT", "PW", "AUTH", "AUTHORIZATION", "SALT", "PEPPER", "DSN", "COOKIE", "WEBHOOK":
		return !strings.HasPrefix(name, "GIT_CONFIG_KEY_")
	case "PWD":
		return len(words) > 1
	case "FILE", "PATH", "DIR", "NAME", "TYPE", "TTL", "LENGTH", "LIMIT", "HEADER", "URL", "URI", "ENDPOINT", "HOST":
		return slices.Contains(words, "WEBHOOK")
	}
	joined := strings.Join(words, "")
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, "TOKEN") }) ||
		slices.ContainsFunc([]string{"SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "ACCESSKEY", "PRIVATEKEY"},
			func(word string) bool { return strings.Contains(joined, word) })
}

func isSwitch(value string) bool {
	switch strings.ToLower(value) {
	case "", "0", "1", "true", "false", "yes", "no", "on", "off":
		return true
	}
	return false
}
