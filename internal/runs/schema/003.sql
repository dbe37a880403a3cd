-- For each worktree, by the name of its folder, the git trees that it started with and now has.
ALTER TABLE changes ADD COLUMN worktrees TEXT NOT NULL DEFAULT '{}';
