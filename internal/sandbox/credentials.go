package sandbox

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/disk"
	"belay/internal/proc"
)

const (
	homeCredentials = `.ssh .gnupg .aws .azure .kube .docker .oci .password-store .netrc .git-credentials .npmrc
		.pypirc .pgpass .my.cnf .s3cfg .vault-token .gem/credentials .terraform.d/credentials.tfrc.json
		.gradle/gradle.properties .cache/huggingface/token .local/share/keyrings
		.bash_history .zsh_history .mozilla .belay .claude .claude.json .codex .gemini .pi .local/share/opencode
		Library/Keychains Library/Cookies`
	configCredentials = `gh glab-cli hub gcloud op rclone sops doctl containers/auth.json git/credentials
		github-copilot google-chrome chromium`
)

// credentials returns the paths that hold the user's keys, logins and agents.
func credentials(env proc.Env) []string {
	paths := slices.Concat(
		under("~", homeCredentials),
		under(cmp.Or(env.Get("XDG_CONFIG_HOME"), "~/.config"), configCredentials),
		under(cmp.Or(env.Get("CARGO_HOME"), "~/.cargo"), "credentials credentials.toml"),
		filepath.SplitList(env.Get("KUBECONFIG")),
	)
	for _, name := range []string{"GNUPGHOME", "GH_CONFIG_DIR", "DOCKER_CONFIG", "AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS"} {
		paths = append(paths, env.Get(name))
	}
	// Maven rejects an empty file, so this one is hidden only when it has to be.
	if text, _ := readSmall(filepath.Join(env.Get("HOME"), ".m2", "settings.xml")); strings.Contains(text, "<password>") {
		paths = append(paths, "~/.m2/settings.xml")
	}
	return paths
}

// npmSettings returns the user's .npmrc, which is hidden, without its logins
// and proxies: it also names the registry.
func npmSettings(env proc.Env) string {
	text, _ := disk.ReadText(filepath.Join(env.Get("HOME"), ".npmrc"))
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool {
		key, value, found := strings.Cut(strings.TrimSpace(line), "=")
		return !found || strings.ContainsAny(key, "_/#;") || strings.Contains(key, "proxy") ||
			slices.Contains([]string{"key", "otp", "cache"}, strings.TrimSpace(key)) || strings.Contains(value, "@")
	}), "")
}
