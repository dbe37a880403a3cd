//go:build unix

package main

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"belay/internal/api"
)

const dashboardScript = `
when <script>
call write_file {"path":"<img src=x onerror=alert(1)>.html","content":"<script>alert(2)</script>\nif (admin\u202e) {}\n"}
say <img src=x onerror=alert(3)> **<b>bold</b>** [link](javascript:alert(4))\n` + "```" + `\n</pre><iframe>\n` + "```" + `
when Round totals
call search_files {"pattern":"total"}
call read_file {"path":"cart.js"}
call replace_in_file {"path":"cart.js","old_string":"  return sum * (1 - discount);","new_string":"  const cents = Math.round(sum * (1 - discount) * 100);\n  return cents / 100;"}
tokens 21000
call write_file {"path":"cart.test.js","content":"import { total } from './cart.js';\n\nconsole.assert(total([{ price: 19.99 }], 0.15) === 16.99);\n"}
say Totals now round to **whole cents**, once, after the discount.\n\n- ` + "`total`" + ` rounds in cents\n- a test covers 15% off 19.99
when And in one word
say Auditability.
when event sourcing
say It stores **every change** as an event, and derives the state from them.\n\n1. You gain a full history.\n2. You pay with harder migrations.
tokens 9000
when Review security
say reading
hang
when Review
call read_file {"path":"cart.js"}
say Nothing found.
tokens 14000
when Upgrade
status 400 {"error":{"message":"no such model"}}
`

func TestDashboardInChromium(t *testing.T) {
	t.Parallel()
	playwright, installed := nodeModule("playwright-core/index.mjs")
	chromium, err := exec.LookPath("chromium")
	if err != nil || !installed || testing.Short() {
		t.Skip("it needs chromium on PATH and playwright-core in BELAY_TEST_NODE_MODULES, and is not short")
	}
	s := newSite(t, dashboardScript)
	s.write("cart.js", "export function total(items, discount) {\n  const sum = items.reduce((n, item) => n + item.price, 0);\n  return sum * (1 - discount);\n}\n")
	s.git("", "add", "-A")
	s.git("", "commit", "-qm", "cart")
	s.inHome("config.json", `{"models": {"scripted": {"price": {"input": 3, "output": 15}}}}`)
	s.inHome("workflows/audit.json", `{"name": "audit", "args": {"target": {}}, "phases": [
		{"id": "scope", "kind": "single", "step": {"summary": "Map the checkout flow", "prompt": "Review {args.target}"}},
		{"id": "start", "kind": "approval", "prompt": "Start the three reviews?"},
		{"id": "find", "kind": "fanout", "over": ["correctness", "security", "speed"], "step": {"summary": "Review {item}", "prompt": "Review {item}"}},
		{"id": "verify", "kind": "fanout", "over": "{find.results}", "step": {"prompt": "Review {item}"}}]}`)
	server := s.serve()
	owner := s.owner()
	owner.ends(owner.queue(`{"prompt":"Upgrade the payment client","repository":"shop"}`), api.Failed)
	owner.ends(owner.queue(`{"prompt":"Review the refund path","repository":"shop"}`), api.Done)
	owner.queue(`{"prompt":"the checkout flow","workflow":"audit","repository":"shop"}`)
	ci := s.user(server, "ci", "--name", "nightly builds", "--max-cost", "50")
	spendOverTime(t, filepath.Join(s.home, "server", "runs.db"))

	script, err := filepath.Abs("testdata/dashboard.mjs")
	must(t, err)
	cmd := exec.CommandContext(t.Context(), "node", script, playwright, chromium, server.url, ci.key, os.Getenv("BELAY_TEST_SCREENSHOTS"))
	cmd.Dir, cmd.Env = s.dir, s.env
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// spendOverTime gives every account a past for the chart.
func spendOverTime(t *testing.T, database string) {
	db, err := sql.Open("sqlite", database+"?_pragma=busy_timeout(60000)")
	must(t, err)
	defer db.Close()
	rows := "SELECT '' AS day, 0 AS n WHERE FALSE"
	for n := 1; n < 28; n++ {
		rows += fmt.Sprintf(" UNION SELECT '%s', %d", time.Now().UTC().AddDate(0, 0, -n).Format(time.DateOnly), n*n%11+(30-n)/4)
	}
	_, err = db.Exec("INSERT OR IGNORE INTO spending SELECT id, day, n * 90000, n * 4000, n * IIF(owner, 0.33, 0.12) FROM accounts, (" + rows + ")")
	must(t, err)
}
