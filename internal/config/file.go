package config

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step/provider"
)

type (
	word     = yamlfile.At[string]
	duration = yamlfile.At[yamlfile.Duration]
)

type fileText struct {
	Mode         word             `yaml:"mode"`
	Listen       word             `yaml:"listen"`
	DataDir      word             `yaml:"data_dir"`
	Retention    duration         `yaml:"retention"`
	LogLevel     word             `yaml:"log_level"`
	Auth         authText         `yaml:"auth"`
	TLS          tlsText          `yaml:"tls"`
	NATS         natsText         `yaml:"nats"`
	Policy       policyText       `yaml:"policy"`
	Slurm        slurmText        `yaml:"slurm"`
	Metrics      metricsText      `yaml:"metrics"`
	Kubernetes   kubernetesText   `yaml:"kubernetes"`
	Nodes        nodesText        `yaml:"nodes"`
	Racks        racksText        `yaml:"racks"`
	Alertmanager alertmanagerText `yaml:"alertmanager"`
	Feed         feedText         `yaml:"feed"`
	Bundles      bundlesText      `yaml:"bundles"`
	Web          webText          `yaml:"web"`
	Jobs         jobsText         `yaml:"jobs"`
	Reboot       struct {
		Method  []word   `yaml:"method"`
		Timeout duration `yaml:"timeout"`
	} `yaml:"reboot"`
	Commands map[string]yamlfile.At[commandText] `yaml:"commands"`
	Shares   sharesText                          `yaml:"providers"`
	// sections are those of the providers, by name.
	sections map[string]provider.Section
}

// Load reads a configuration file. Its error lists every mistake, with file and line.
func Load(file string) (*Config, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("the configuration cannot be read: %w", err)
	}
	return parse(file, data)
}

// Default is the configuration of an empty file in the working directory.
func Default() (*Config, error) { return parse(FileName, nil) }

func parse(file string, data []byte) (*Config, error) {
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	r := reader{file: file, dir: dir}
	var text fileText
	yamlfile.Decode(file, data, &text, &r.findings)
	config := r.config(text)
	if err := r.findings.Err(); err != nil {
		return nil, err
	}
	return config, nil
}
