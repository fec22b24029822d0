package source

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// The modes of a git tree's entries that are not plain files.
const (
	modeFolder    = "040000"
	modeLink      = "120000"
	modeSubmodule = "160000"
)

type treeEntry struct {
	mode, object, name string
	size               int64
}

// readCommit takes the policy's files from a commit's objects.
func readCommit(ctx context.Context, git gitCommand, commit, folder string) (*snapshot, error) {
	top, err := listFolder(ctx, git, commit, folder)
	if err != nil {
		return nil, err
	}
	c := commitCopy{git: git, folder: folder}
	if err := c.take(ctx, "", top); err != nil {
		return nil, err
	}
	files, err := readBlobs(ctx, git, c.wanted)
	return &snapshot{Commit: commit, Files: files}, err
}

type commitCopy struct {
	git    gitCommand
	folder string
	wanted []treeEntry
	size   tally
}

func (c *commitCopy) take(ctx context.Context, parent string, entries []treeEntry) error {
	for _, entry := range entries {
		entry.name = path.Join(parent, entry.name)
		isFolder := entry.mode == modeFolder
		refusal := entry.refuse(path.Join(c.folder, entry.name))
		switch {
		case !isCopied(entry.name) && !isEntered(entry.name):
		case refusal != nil:
			if isNeeded(entry.name) {
				return refusal
			}
		case isFolder && isEntered(entry.name):
			if err := c.size.add(entry.name, 0); err != nil { // each costs a run of git
				return err
			}
			inside, err := listTree(ctx, c.git, entry.object)
			if err == nil {
				err = c.take(ctx, entry.name, inside)
			}
			if err != nil {
				return err
			}
		case !isFolder && isCopied(entry.name):
			if err := c.size.add(entry.name, entry.size); err != nil {
				return err
			}
			c.wanted = append(c.wanted, entry)
		}
	}
	return nil
}

// refuse says why an entry cannot be part of a policy. To leave it out could drop a rule or a limit.
func (e treeEntry) refuse(shown string) error {
	switch e.mode {
	case modeLink:
		return fmt.Errorf("%s is a symbolic link, which nodemend does not follow in git; commit a copy", shown)
	case modeSubmodule:
		return fmt.Errorf("%s is a submodule, which nodemend does not fetch; commit a copy", shown)
	}
	return nil
}

func listFolder(ctx context.Context, git gitCommand, commit, folder string) ([]treeEntry, error) {
	entries, err := listTree(ctx, git, commit)
	if folder == "" {
		return entries, err
	}
	var walked string
	for name := range strings.SplitSeq(folder, "/") {
		if err != nil {
			break
		}
		walked = path.Join(walked, name)
		i := slices.IndexFunc(entries, func(e treeEntry) bool { return e.name == name })
		if i >= 0 && entries[i].mode == modeFolder {
			entries, err = listTree(ctx, git, entries[i].object)
			continue
		}
		missing := fmt.Errorf("it has no folder %s, which policy.git.folder names", folder)
		if i >= 0 {
			return nil, cmp.Or(entries[i].refuse(walked), missing)
		}
		return nil, missing
	}
	return entries, err
}

// listTree lists one level only, since a few small trees can nest into billions of paths.
func listTree(ctx context.Context, git gitCommand, tree string) ([]treeEntry, error) {
	out, err := git.run(ctx, nil, "ls-tree", "-z", "--long", tree)
	if err != nil {
		return nil, transientError{err}
	}
	var entries []treeEntry
	for line := range strings.SplitSeq(string(out), "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 4 {
			size, _ := strconv.ParseInt(fields[3], 10, 64) // a folder has none
			entries = append(entries, treeEntry{mode: fields[0], object: fields[2], name: name, size: size})
		}
	}
	return entries, nil
}

func readBlobs(ctx context.Context, git gitCommand, entries []treeEntry) (map[string][]byte, error) {
	var objects []byte
	for _, entry := range entries {
		objects = append(objects, entry.object+"\n"...)
	}
	out, err := git.run(ctx, objects, "cat-file", "--batch")
	if err != nil {
		return nil, transientError{err}
	}
	files := map[string][]byte{}
	for _, entry := range entries {
		content, rest, ok := cutBlob(out)
		if !ok {
			return nil, fmt.Errorf("git does not give the content of %s", entry.name)
		}
		files[entry.name] = content
		out = rest
	}
	return files, nil
}
