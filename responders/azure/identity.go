package azure

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/nodemend/nodemend/bus"
)

const (
	guidPattern  = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`
	groupPattern = `[\pL\pN_().-]{0,89}[\pL\pN_()-]`
	namePattern  = `\w[\w.-]{0,79}`
)

var (
	guid         = regexp.MustCompile(`(?i)^` + guidPattern + `$`)
	alphanumeric = regexp.MustCompile(`^[A-Za-z0-9]{1,64}$`)
	// oneVM matches a VM or one instance of a scale set, and never a whole set.
	oneVM = regexp.MustCompile(`(?i)^/subscriptions/(` + guidPattern + `)/resourceGroups/` + groupPattern +
		`/providers/Microsoft\.Compute/(?:virtualMachineScaleSets/` + namePattern + `/)?virtualMachines/` + namePattern + `$`)
)

// subscriptionOf checks that an identity is enough for a report. The node wrote it, so the
// subscription, a GUID, is the only part that goes into a URL.
func subscriptionOf(id bus.Identity) (string, error) {
	var problems []string
	switch {
	case id.PhysicalHost == "":
		problems = append(problems, "its physical host (PhysicalHostName in the Hyper-V KVP pool) is not known")
	case !alphanumeric.MatchString(id.PhysicalHost):
		problems = append(problems, fmt.Sprintf("its physical host %.80q is not 1 to 64 letters and digits", id.PhysicalHost))
	}
	match := oneVM.FindStringSubmatch(id.ResourceID)
	switch {
	case id.ResourceID == "":
		problems = append(problems, "its resource id (resourceId in the instance metadata) is not known")
	case match == nil:
		problems = append(problems, fmt.Sprintf("its resource id %.300q does not name one VM or scale-set instance", id.ResourceID))
	}
	if problems != nil {
		return "", errors.New(strings.Join(problems, ", and "))
	}
	return match[1], nil
}
