package cli

import (
	"errors"
	"os"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/server/api"
)

// site is the configuration that the flags point to.
type site struct{ file string }

// load reads the file that was named, or else the first of the candidates that exists, or else the defaults.
func (s *site) load(candidates ...string) (*config.Config, error) {
	if file := s.find(candidates...); file != "" {
		return config.Load(file)
	}
	return config.Default()
}

func (s *site) find(candidates ...string) string {
	if s.file != "" {
		return s.file
	}
	for _, file := range candidates {
		if _, err := os.Stat(file); !errors.Is(err, os.ErrNotExist) {
			return file
		}
	}
	return ""
}

// configFile is empty if there is none.
func (s *site) configFile() string { return s.find(config.FileName, packagedDir()+"/"+config.FileName) }

func (s *site) config() (*config.Config, error) { return s.load(s.configFile()) }

// writtenConfig is config for a command that the defaults will not do for.
func (s *site) writtenConfig() (*config.Config, error) {
	if s.configFile() == "" {
		return nil, errors.New("there is no configuration: write one with nodemend init, or name it with --config")
	}
	return s.config()
}

// flags is what another command needs to use the same configuration.
func (s *site) flags() string {
	if s.file == "" || s.file == os.Getenv("NODEMEND_CONFIG") {
		return ""
	}
	return " --config " + shellPath(s.file)
}

func (s *site) command(name string) string { return "nodemend " + name + s.flags() }

func (s *site) client() (*api.Client, error) {
	c, err := s.config()
	if err != nil {
		return nil, err
	}
	return api.ClientOf(c)
}
