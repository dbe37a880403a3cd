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

// hashDigits is the length of a commit's name in the log, enough for the largest repositories.
const hashDigits = 10

// branches has the commit of each ref that has an effort's name, by the ref's full name.
type branches map[string]string

func localRef(name string) string { return "refs/heads/" + name }

// mainNames returns the names that the default branch may have, the likeliest first.
func (t *Trail) mainNames() []string {
	if name := t.repo.OriginHead(); name != "" {
		return []string{name}
	}
	return []string{"main", "master", "trunk", "develop"}
}

func (k *keeper) branches(ctx context.Context) (branches, error) {
	if k.known != nil {
		return k.known, nil
	}
	args := []string{"for-each-ref", "--format=%(refname) %(objectname)"}
	for _, e := range k.efforts {
		args = append(args, localRef(e.name), "refs/remotes/*/"+e.name)
	}
	listing, err := k.git.Run(ctx, args...)
	if err != nil {
		return nil, err
	}
	k.known = branches{}
	for line := range strings.Lines(listing) {
		ref, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		k.known[ref] = short(commit)
	}
	return k.known, nil
}

func (b branches) onRemote(name string) bool {
	for ref := range b {
		rest, remote := strings.CutPrefix(ref, "refs/remotes/")
		if _, branch, _ := strings.Cut(rest, "/"); remote && branch == name {
			return true
		}
	}
	return false
}

// short returns "" for anything but a hash, which makes the result safe as an argument.
func short(hash string) string {
	if strings.Trim(hash, "0123456789abcdef") != "" {
		return ""
	}
	return hash[:min(len(hash), hashDigits)]
}

// shortHead returns "" before the first commit.
func (t *Trail) shortHead(ctx context.Context) string { return short(t.git.Head(ctx).Commit) }

// checkedOut reports whether the work tree holds an effort's work.
func (t *Trail) checkedOut(ctx context.Context, e *effort) bool {
	return e.named || e.name == t.branch(ctx)
}

// changes returns the commit of an effort's branch, and the files that it has
// changed since the commit last: in commits of its own, and not yet committed.
// The files are a help in searching, so there is no error if git cannot tell them.
func (k *keeper) changes(ctx context.Context, e *effort, last string) (commit, paths string, err error) {
	t := k.trail
	var pending sync.WaitGroup
	var dirty []string
	if t.checkedOut(ctx, e) {
		pending.Go(func() { dirty, _ = k.git.Differing(ctx, "HEAD") })
		commit = t.shortHead(ctx)
	} else if known, err := k.branches(ctx); err == nil {
		commit = known[localRef(e.name)]
	} else {
		return "", "", err
	}
	var excluded []string
	if last = short(last); last != "" {
		excluded = append(excluded, last)
	}
	if mains := t.mainNames(); !slices.Contains(mains, e.name) {
		for _, name := range mains {
			excluded = append(excluded, localRef(name), "refs/remotes/origin/"+name)
		}
	}
	var committed string
	if commit != "" && commit != last && excluded != nil {
		committed, _ = k.git.Run(ctx, slices.Concat([]string{"log", "--max-count=500", "--format=", "--name-only", "--no-renames", "-z", "--ignore-missing", commit, "--not"}, excluded, []string{"--"})...)
	}
	pending.Wait()
	return commit, joinPaths(append(strings.Split(committed, "\x00"), dirty...)), nil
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
func (k *keeper) renamedTo(ctx context.Context, e *effort) (name string, err error) {
	listing, err := k.git.Run(ctx, "log", "--walk-reflogs", "--branches", "--date=unix", "--format=%gD %gs",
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
