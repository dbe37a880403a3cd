package trail

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// maxPaths is how many changed files an entry names.
const maxPaths = 50

// branches is what git says of the efforts' branches and the default one.
type branches struct {
	// tips has a short hash for each full name of a ref.
	tips map[string]string
	main string
}

func localRef(name string) string { return "refs/heads/" + name }

// mainNames returns the names that the default branch may have, the likeliest first.
func (t *Trail) mainNames() []string {
	if name := t.repo.OriginHead(); name != "" {
		return []string{name}
	}
	return []string{"main", "master", "trunk", "develop"}
}

func (k *keeper) branches(ctx context.Context) (*branches, error) {
	if k.known != nil {
		return k.known, nil
	}
	args, mains := []string{"for-each-ref", "--format=%(refname) %(objectname:short)"}, k.trail.mainNames()
	names := slices.Clone(mains)
	for _, e := range k.efforts {
		names = append(names, e.name)
	}
	for _, name := range names {
		args = append(args, localRef(name), "refs/remotes/**/"+name)
	}
	listing, err := k.trail.git.Run(ctx, args...)
	if err != nil {
		return nil, err
	}
	k.known = &branches{tips: map[string]string{}}
	for line := range strings.Lines(listing) {
		ref, tip, _ := strings.Cut(strings.TrimSpace(line), " ")
		k.known.tips[ref] = tip
	}
	for _, name := range slices.Backward(mains) {
		if k.known.tips[localRef(name)] != "" || k.known.onRemote(name) {
			k.known.main = name
		}
	}
	return k.known, nil
}

func (b *branches) onRemote(name string) bool {
	for ref := range b.tips {
		rest, remote := strings.CutPrefix(ref, "refs/remotes/")
		if _, branch, _ := strings.Cut(rest, "/"); remote && branch == name {
			return true
		}
	}
	return false
}

// shortHead returns "" before the first commit.
func (t *Trail) shortHead(ctx context.Context) string {
	commit, _ := t.git.Line(ctx, "rev-parse", "--quiet", "--verify", "--short", "HEAD")
	return commit
}

// changes returns the commit of an effort's branch, and the files that it has
// changed since the commit last: its own commits, and what is not yet committed.
func (k *keeper) changes(ctx context.Context, e *effort, last string) (commit, paths string, err error) {
	t := k.trail
	here := e.named || e.name == t.branch(ctx)
	var uncommitted []string
	var pending sync.WaitGroup
	defer pending.Wait()
	if here {
		pending.Go(func() { uncommitted = t.uncommitted(ctx) })
	}
	known, err := k.branches(ctx)
	if err != nil {
		return "", "", err
	}
	if commit = known.tips[localRef(e.name)]; e.named && commit == "" {
		commit = t.shortHead(ctx)
	}
	var excluded []string
	if last != "" && strings.Trim(last, "0123456789abcdef") == "" {
		excluded = append(excluded, last)
	}
	if known.main != "" && known.main != e.name {
		excluded = append(excluded, localRef(known.main), "refs/remotes/origin/"+known.main)
	}
	var committed string
	if commit != "" && commit != last && excluded != nil && (known.main == e.name || commit != known.tips[localRef(known.main)]) {
		// The paths are a help in searching, so a line is logged even if git cannot tell them.
		committed, _ = t.git.Run(ctx, slices.Concat([]string{"log", "--format=", "--name-only", "--no-renames", "-z", "--ignore-missing", commit, "--not"}, excluded, []string{"--"})...)
	}
	pending.Wait()
	return commit, joinPaths(append(strings.Split(committed, "\x00"), uncommitted...)), nil
}

// uncommitted returns the tracked files that differ from HEAD, and none before the first commit.
func (t *Trail) uncommitted(ctx context.Context) (paths []string) {
	listing, _ := t.git.Run(ctx, "diff", "--numstat", "--no-renames", "-z", "HEAD", "--")
	for record := range strings.SplitSeq(listing, "\x00") {
		if fields := strings.SplitN(record, "\t", 3); len(fields) == 3 {
			paths = append(paths, fields[2])
		}
	}
	return paths
}

func joinPaths(all []string) string {
	var paths []string
	listed := map[string]bool{"": true}
	for _, path := range all {
		if !listed[path] {
			listed[path], paths = true, append(paths, path)
		}
	}
	if len(paths) > maxPaths {
		paths = append(paths[:maxPaths:maxPaths], fmt.Sprintf("+%d more", len(paths)-maxPaths))
	}
	return strings.Join(paths, ",")
}

// renamedTo returns the name that an effort's missing branch has now, or "". A
// reflog moves with its branch, so it leads through any number of renames.
func (t *Trail) renamedTo(ctx context.Context, e *effort) (name string, err error) {
	listing, err := t.git.Run(ctx, "log", "--walk-reflogs", "--branches", "--date=unix", "--format=%gD %gs",
		"--fixed-strings", "--grep-reflog=renamed "+localRef(e.name)+" to ", "--")
	if err != nil {
		return "", err
	}
	// A rename from before the effort was of an earlier branch of that name. The day allows for time zones.
	created, _ := time.Parse(time.DateOnly, e.created)
	for line := range strings.Lines(listing) {
		ref, rest, _ := strings.Cut(strings.TrimSpace(line), "@{")
		stamp, message, _ := strings.Cut(rest, "} ")
		seconds, _ := strconv.ParseInt(stamp, 10, 64)
		branch := strings.TrimPrefix(ref, localRef(""))
		// A copy of a branch has its reflog too, so the one that the message names wins.
		if time.Unix(seconds, 0).After(created.AddDate(0, 0, -1)) && checkName(branch) == nil && (name == "" || strings.HasSuffix(message, " "+localRef(branch))) {
			name = branch
		}
	}
	return name, nil
}
