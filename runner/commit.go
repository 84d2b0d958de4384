package runner

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// commitOf returns the commit that dir is checked out at, or what the CI system says, or nothing.
func commitOf(ctx context.Context, dir string) string {
	if inRepository(dir) {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		git := exec.CommandContext(ctx, "git", "-C", dir, "rev-parse", "--verify", "--quiet", "HEAD")
		git.WaitDelay = time.Second
		if commit, err := git.Output(); err == nil {
			return strings.TrimSpace(string(commit))
		}
	}
	return cmp.Or(os.Getenv("GITHUB_SHA"), os.Getenv("CI_COMMIT_SHA"), os.Getenv("GIT_COMMIT"))
}

// inRepository saves starting git for nothing.
func inRepository(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		return true
	}
	return dir != filepath.Dir(dir) && inRepository(filepath.Dir(dir))
}
