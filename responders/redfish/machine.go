package redfish

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/common"
	schema "github.com/stmcginnis/gofish/redfish"

	"github.com/nodemend/nodemend/internal/lib/text"
)

// maxMembers bounds the systems, managers and logs that are read from one list.
const maxMembers = 32

// machine is the server behind a BMC.
type machine struct {
	*bmc
	system
	// boards are the other systems, such as NVIDIA's GPU baseboard.
	boards []system
}

// system adds what gofish does not show.
type system struct {
	*schema.ComputerSystem
	links struct {
		LogServices link
		Actions     struct {
			Reset struct {
				Target     string
				ActionInfo string `json:"@Redfish.ActionInfo"`
			} `json:"#ComputerSystem.Reset"`
		}
	}
}

// members lists the paths in a collection.
func (b *bmc) members(collection string) ([]string, error) {
	list, err := common.GetCollection(b, collection)
	if err != nil {
		return nil, err
	}
	return list.ItemLinks[:min(len(list.ItemLinks), maxMembers)], nil
}

func (b *bmc) readSystem(path string) (s system, err error) {
	// gofish's own reading panics if the answer is null.
	document, err := get[schema.ComputerSystem](b, path)
	if err != nil {
		return s, err
	}
	s.ComputerSystem = &document
	s.SetClient(b)
	s.DisableEtagMatch(true) // some BMCs reject If-Match
	return s, json.Unmarshal(s.RawData, &s.links)
}

// find reads the node's machine: the one system of its BMC that can be reset.
func (f *fleet) find(ctx context.Context, node string) (*machine, error) {
	b, err := f.connect(ctx, node)
	if err != nil {
		return nil, err
	}
	paths, err := b.members("/redfish/v1/Systems")
	if err != nil {
		return nil, b.explain(err, "list the systems", roleToRead)
	}
	var servers, boards []system
	for _, at := range paths {
		baseboard := strings.HasPrefix(path.Base(at), "HGX_")
		switch s, err := b.readSystem(at); {
		case err != nil && baseboard: // it may not answer while the server is off
		case err != nil:
			return nil, b.explain(err, "read the system", roleToRead)
		case baseboard || s.links.Actions.Reset.Target == "":
			boards = append(boards, s)
		default:
			servers = append(servers, s)
		}
	}
	if len(servers) != 1 {
		return nil, b.advise("has "+text.Count(len(servers), "system")+" that can be reset", "give the address of the node's own BMC, which has one")
	}
	return &machine{bmc: b, system: servers[0], boards: boards}, nil
}

// resetTypes returns those that the machine accepts, or nil if it does not say.
func (m *machine) resetTypes() ([]schema.ResetType, error) {
	at := m.links.Actions.Reset.ActionInfo
	if len(m.SupportedResetTypes) > 0 || at == "" {
		return m.SupportedResetTypes, nil
	}
	type parameter struct {
		Name            string
		AllowableValues []schema.ResetType
	}
	info, err := get[struct{ Parameters []parameter }](m.bmc, at)
	if i := slices.IndexFunc(info.Parameters, func(p parameter) bool { return p.Name == "ResetType" }); i >= 0 {
		return info.Parameters[i].AllowableValues, nil
	}
	if statusOf(err) == http.StatusNotFound {
		return nil, nil
	}
	return nil, m.explain(err, "read the kinds of reset", roleToRead)
}

// firstReset returns PowerCycle where it is offered, and otherwise ForceOff, which On must follow.
func (m *machine) firstReset() (schema.ResetType, error) {
	offered, err := m.resetTypes()
	switch {
	case err != nil:
		return "", err
	case slices.Contains(offered, schema.PowerCycleResetType):
		return schema.PowerCycleResetType, nil
	case !canSwitch(offered):
		return "", fmt.Errorf("the BMC %s offers neither PowerCycle, nor ForceOff and On", m.host)
	}
	return schema.ForceOffResetType, nil
}

func canSwitch(offered []schema.ResetType) bool {
	return len(offered) == 0 || slices.Contains(offered, schema.ForceOffResetType) && slices.Contains(offered, schema.OnResetType)
}

// Many machines share a maker's placeholder, so it must not pass for a serial number.
var (
	serialForm  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{3,63}$`)
	placeholder = regexp.MustCompile(`(?i)^(0+|x+|f+|0?1234567890?|none|null|empty|default|unknown)$`)
)

// serial is the number by which the vendor knows the system, or "".
func (s system) serial() string {
	number := s.SerialNumber
	if strings.HasPrefix(s.Manufacturer, "Dell") {
		number = cmp.Or(s.SKU, number) // the service tag
	}
	number = strings.TrimSpace(number)
	if !serialForm.MatchString(number) || placeholder.MatchString(number) {
		return ""
	}
	return number
}

// serial falls back on the baseboard, since a GB200 has no other.
func (m *machine) serial() string {
	number := m.system.serial()
	for _, board := range m.boards {
		number = cmp.Or(number, board.serial())
	}
	return number
}

// serial is the provider's Host.
func (f *fleet) serial(ctx context.Context, node string) (string, error) {
	m, err := f.find(ctx, node)
	if _, unset := errors.AsType[noPasswordError](err); unset || !f.addresses.has(node) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return m.serial(), nil
}
