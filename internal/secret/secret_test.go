package secret

import (
	"bytes"
	"encoding/json"
	"io"
	"math/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/internal/proc"
)

// Made-up tokens are put together here so that no scanner takes them for leaks.
const (
	drawn    = "q7Zt2Lm9Xv4Rb8Kc1Wd6Hn3Js5Pf0GyAeUoi"
	keyLine  = "MIIEvQIBADANBg" + drawn + "kqhkiG9w0BAQEF"
	keyBegin = "-----BEGIN RSA PRIVATE" + " KEY-----"
	keyEnd   = "-----END RSA PRIVATE" + " KEY-----"
)

func TestSecretFilesAreKnownByName(t *testing.T) {
	for want, names := range map[bool]string{
		true: `.env .ENV a/b/.env.local .env-prod prod.env .env~ .env. .env::$DATA .envrc .npmrc .netrc a\.SSH\config
			.ssh/deploy id_ed25519 id_rsa_work .aws/credentials tls.pem tls.KEY a.p12 a.pfx .git-credentials example.com.key`,
		false: `.env.example .ENV.Sample .env.local.template example.env .environment env.go id_rsa.pub .ssh/id_rsa.pub
			.ssh/known_hosts public.pem jwt.pub.pem credentials config.json keys.go .env.d.ts monkey README.md`,
	} {
		for name := range strings.FieldsSeq(names) {
			if IsFile(name) != want {
				t.Errorf("IsFile(%q) = %v", name, !want)
			}
		}
	}
}

func TestCleanEnvDropsCredentialsAndAgents(t *testing.T) {
	kept := proc.Env{
		"PATH=/bin", "PWD=/w", "OLDPWD=/", "TOKENIZERS_PARALLELISM=4", "MAX_TOKENS=9", "GIT_AUTHOR_NAME=a", "USE_AUTH=true",
		"GIT_CONFIG_KEY_0=a.b", "HTTP_PROXY=http://proxy:3128", "NPM_TOKEN=asked-for",
	}
	all := kept.With("OPENAI_API_KEY=", "OPENAI_API_KEY=abc", "github_token=abc", "PGPASSWORD=word", "SSH_AUTH_SOCK=/s",
		"AWS_SECRET_ACCESS_KEY=abc", "AWS_ACCESS_KEY_ID=abc", "DATABASE_URL=pg://u:h4rd-2-gu3ss@db/x", "ODD=ghp_"+drawn)
	if got := CleanEnv(all, "NPM_TOKEN"); !slices.Equal(got, kept) {
		t.Errorf("got %q", got)
	}
}

func TestLearnsFromSecretFiles(t *testing.T) {
	for _, c := range []struct{ file, text, hidden, shown string }{
		{".env", "PORT=3000\nDB_PASSWORD=hunter2\nexport A_TOKEN = \"quoted#value-x\" # note\n# OLD_SECRET=was-in-use\n", "hunter2 quoted#value-x was-in-use", "3000 note"},
		{".env", "DB_PASSWORD=postgres\nPASS=password123\nKEY_FILE=/etc/a.key\nTLS_KEY=./a/b.key\nAUTH=false\nAPI_KEY=your-key-here\nSORT_KEY=created_at\nSECRET=${OTHER}\n",
			"", "postgres password123 /etc/a.key ./a/b.key false your-key-here created_at ${OTHER}"},
		{".env", "ODD=made-up-7c1f9a22\nMODEL=big-model-4-5-20250929\nREGION=us-east-1\nAPP_ID=7c1f9a22b3\nURL=http://localhost:3000/v1\n",
			"made-up-7c1f9a22", "big-model-4-5-20250929 us-east-1 7c1f9a22b3 http://localhost:3000/v1"},
		{".env", "DATABASE_URL=pg://app:p%40ss-w0rd9@db/app?sslmode=require\nCONN=Server=db;Password=op3n-sesame;\n", "p@ss-w0rd9 p%40ss-w0rd9 op3n-sesame", "require pg://app"},
		{".env", `KEY="` + keyBegin + `\n` + keyLine + `\n` + keyEnd + `"`, keyLine, keyBegin},
		{".env", "KEY=\"" + keyBegin + "\n" + keyLine + "\n" + keyEnd + "\"\nB_TOKEN=after-the-key", keyLine + " after-the-key", ""},
		{".env", `CREDENTIALS={"type":"service_account","secret":"inner-value-1"}`, "inner-value-1", "service_account"},
		{".env", "PORT=3000\rA_TOKEN=op3n-sesame\rB=2\r", "op3n-sesame", "3000"},
		{".npmrc", "registry=https://registry.test/\n//registry.test/:_authToken=abc-def-ghi\n", "abc-def-ghi", "https://registry.test/"},
		{".netrc", "machine api.test login someone9 password op3n-sesame", "op3n-sesame", "someone9 api.test"},
		{".pgpass", "db:5432:app:app:op3n-sesame\n", "op3n-sesame", "5432"},
		{".git-credentials", "https://me:op3n-sesame@git.test\n", "op3n-sesame", "git.test"},
		{"credentials", "[default]\naws_secret_access_key = /" + drawn + "\n", "/" + drawn, "default"},
		{"hosts.yml", "git.test:\n  oauth_token: op3n-sesame\n  user: someone9\n", "op3n-sesame", "someone9"},
		{"config.json", `{"auths": {"registry.test": {"auth": "bWU6b3Blbg=="}}}`, "bWU6b3Blbg==", "registry.test"},
		{"master.key", "0f3a9c1b7e5d2f8a4c6b\n", "0f3a9c1b7e5d2f8a4c6b", ""},
		{"tls.pem", "-----BEGIN CERTIFICATE-----\n" + drawn + "Zz9\n-----END CERTIFICATE-----\n" + keyBegin + "\n" + keyLine + "\n" + keyEnd, keyLine, drawn + "Zz9"},
	} {
		m := NewMasker()
		m.addFile(c.file, c.text)
		for value := range strings.FieldsSeq(c.hidden) {
			if got := m.Mask(value); !HasMask(got) || !strings.HasPrefix(got, maskOpen) || !strings.HasSuffix(got, maskClose) {
				t.Errorf("%s %q: %q became %q", c.file, c.text, value, got)
			}
		}
		if got := m.Mask(c.shown); got != c.shown {
			t.Errorf("%s %q: plain values became %q", c.file, c.text, got)
		}
	}
}

var shaped = map[string]string{
	"key=sk-ant-api03-" + drawn + ".":                          "key=[masked:API_KEY].",
	`a\nghp_` + drawn:                                          `a\n[masked:GITHUB_TOKEN]`,
	"\x1b[31mhf_" + drawn:                                      "\x1b[31m[masked:HF_TOKEN]",
	"AKIA" + "Q7ZT2LM5XV4RB6KC":                                "[masked:AWS_KEY_ID]",
	"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + drawn + ". Next": "[masked:JWT]. Next",
	"pg://app:op3n-s@same@db/x":                                "pg://app:[masked:PASSWORD]@db/x",
	keyBegin + "\n2: " + keyLine + "\n3: AbC=\n" + keyEnd:      keyBegin + "\n2: [masked:PRIVATE_KEY]" + keyEnd,
	keyBegin + "\n" + keyLine + "\n":                           keyBegin + "\n[masked:PRIVATE_KEY]\n",
}

var ordinary = []string{
	"task-" + drawn, "sk-learn-is-a-library-for-models", "sk-xxxxxxxxxxxxxxxxxxxxxxxx", "AKIA" + "IOSFODNN7EXAMPLE",
	"npm_config_registry_and_other_long_setting_names", "pg://user:password@db", "pg://u:${PASSWORD}@db", "http://host:8080/a@b",
	`if line == "` + keyBegin + `" {`, "commit 3f2a9c1b7e5d2f8a4c6b3f2a9c1b7e5d2f8a4c6b", `C:\users\é "x"`, "",
}

func TestMasksWellKnownShapesAlone(t *testing.T) {
	m := NewMasker()
	for text, want := range shaped {
		if got := m.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
	for _, text := range ordinary {
		if got := m.Mask(text); got != text || HasMask(text) {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

// Random texts of secrets and near misses: none survives, in a string, in JSON
// or in a stream cut anywhere, and masking again changes nothing.
func TestMaskingHoldsForAnyTextAndAnyCut(t *testing.T) {
	values := []string{"nope-7c1f9a22", "nope-7c1f9a22-longer", `qu"o\te<d>-99`, "003e-and-more1", "9a22-overlaps"}
	m := NewMasker()
	m.Add(values...)
	pieces := slices.Concat(values, ordinary, []string{"nope-7c", "\nope-7c1f9a22", ">-and-more1", "nope-7c1f9a22-overlaps", `\`})
	for text := range shaped {
		pieces = append(pieces, text)
	}
	slices.Sort(pieces)
	random := rand.New(rand.NewSource(1))
	for range 2000 {
		var text string
		for range random.Intn(6) {
			text += pieces[random.Intn(len(pieces))] + []string{" ", "\n", `"`}[random.Intn(3)]
		}
		masked := m.Mask(text)
		if m.Mask(masked) != masked || slices.ContainsFunc(values, func(v string) bool { return strings.Contains(masked, v) }) {
			t.Fatalf("%q became %q, then %q", text, masked, m.Mask(masked))
		}
		encoded, _ := json.Marshal([]string{text, text})
		var decoded []string
		if err := json.Unmarshal([]byte(m.Mask(string(encoded))), &decoded); err != nil || len(decoded) != 2 || strings.Contains(decoded[0], values[2]) {
			t.Fatalf("%s became %s: %v", encoded, m.Mask(string(encoded)), err)
		}
		var streamed bytes.Buffer
		w := m.Writer(&streamed)
		for chunk := range slices.Chunk([]byte(text), 1+random.Intn(20)) {
			_, _ = w.Write(chunk)
		}
		if err := w.Close(); err != nil || streamed.String() != masked {
			t.Fatalf("%q streamed as %q, want %q", text, streamed.String(), masked)
		}
	}
}

func TestWriterHoldsBackOnlyWhatMayBeASecret(t *testing.T) {
	m := NewMasker()
	m.Add("made-up-7c1f9a22")
	var out bytes.Buffer
	w := m.Writer(&out)
	for _, step := range [][2]string{{"50% done", "50% done"}, {", made-u", ", "}, {"se of it\n", "made-use of it\n"}} {
		out.Reset()
		if _, _ = io.WriteString(w, step[0]); out.String() != step[1] {
			t.Errorf("after %q came %q", step[0], out.String())
		}
	}
}

func TestWatchFollowsTheWorkspace(t *testing.T) {
	root := t.TempDir()
	write := func(name, value string) {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("\ufeffTOKEN="+value+"\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	m := NewMasker()
	expect := func(text, want string) {
		t.Helper()
		if got := strings.ReplaceAll(m.Mask(text), "[masked:TOKEN]", "*"); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	write(".env", "value-1")
	write("a/b/.env.local", "value-2")
	write("node_modules/x/.env", "value-3")
	write(".env.example", "value-4")
	m.Watch(root)
	expect("value-1", "*")
	m.Poll()
	expect("value-2 value-3 value-4", "* value-3 value-4")
	write(".env", "value-5")
	write("a/new/deep/.env", "value-6")
	m.Refresh()
	expect("value-1 value-5 value-6", "* * *")
}

func FuzzAddFile(f *testing.F) {
	f.Add("A_KEY=\"x\\ny\"\nurl: a://b:c@d?token=e", "sk-"+drawn)
	f.Fuzz(func(t *testing.T, file, text string) {
		m := NewMasker()
		m.addFile(".env", file)
		end := 0
		for _, match := range m.Find(file + text) {
			if match.Start < end || match.End <= match.Start {
				t.Fatalf("match %v after %d", match, end)
			}
			end = match.End
		}
	})
}

func BenchmarkWriter(b *testing.B) {
	m := NewMasker()
	m.Add(drawn, "made-up-7c1f9a22", "op3n-sesame")
	source, _ := os.ReadFile("learn.go")
	for name, line := range map[string]string{"log": "a line of build output that goes on\n", "code": string(source), "leads": "sk-"} {
		b.Run(name, func(b *testing.B) {
			chunk, w := bytes.Repeat([]byte(line), 32<<10/len(line)), m.Writer(io.Discard)
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				_, _ = w.Write(chunk)
			}
		})
	}
}
