package clients

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

//go:embed adapters
var adapters embed.FS

// An installer turns an adapter's source into a command line.
type installer interface {
	// sources names the folders of adapters/ that the program is made from.
	sources() []string
	install(ctx context.Context, w workspace) (argv []string, err error)
}

// A workspace is the folder of one installation, holding a copy of its sources.
type workspace struct {
	dir     string
	version string
	legacy  bool
}

// install works under a file lock, and writes the command line last: a folder
// without it is the remains of an interrupted installation and is replaced.
func install(ctx context.Context, l library, version string) ([]string, error) {
	dir, err := folder(l, version)
	if err != nil {
		return nil, err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()

	var argv []string
	record := filepath.Join(dir, "argv.json")
	if text, err := os.ReadFile(record); err == nil && json.Unmarshal(text, &argv) == nil {
		return argv, nil
	}
	if err := copySources(dir, l.installer.sources()); err != nil {
		return nil, err
	}
	if argv, err = l.installer.install(ctx, workspace{dir, version, l.legacy(version)}); err != nil {
		return nil, err
	}
	text, err := json.Marshal(argv)
	if err != nil {
		return nil, err
	}
	return argv, os.WriteFile(record, text, 0o644)
}

// folder names an installation after its sources, so that an edit takes effect.
func folder(l library, version string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	for _, source := range l.installer.sources() {
		files, err := fs.Glob(adapters, path.Join("adapters", source, "*"))
		if err != nil {
			return "", err
		}
		for _, file := range files {
			text, err := adapters.ReadFile(file)
			if err != nil {
				return "", err
			}
			fmt.Fprintf(digest, "%s %d\n%s", file, len(text), text)
		}
	}
	parent := filepath.Join(cache, "fakebroker", "clients")
	return filepath.Join(parent, fmt.Sprintf("%s-%s-%x", l.Name, version, digest.Sum(nil)[:4])), os.MkdirAll(parent, 0o755)
}

func copySources(dir string, sources []string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	for _, source := range sources {
		files, err := fs.Sub(adapters, path.Join("adapters", source))
		if err != nil {
			return err
		}
		if err := os.CopyFS(filepath.Join(dir, source), files); err != nil {
			return err
		}
	}
	return nil
}

func (w workspace) path(name string) string { return filepath.Join(w.dir, name) }

// output runs a command in the workspace and returns what it printed.
func (w workspace) output(ctx context.Context, argv ...string) (string, error) {
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = w.dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", strings.Join(argv, " "), err, out, &complaints)
	}
	return strings.TrimSpace(string(out)), nil
}

// run runs commands in the workspace, until one fails.
func (w workspace) run(ctx context.Context, commands ...[]string) error {
	for _, argv := range commands {
		if _, err := w.output(ctx, argv...); err != nil {
			return err
		}
	}
	return nil
}
