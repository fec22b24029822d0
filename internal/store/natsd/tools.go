package natsd

import (
	"errors"
	"regexp"
	"slices"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/secret"
)

// toolAPI stands for $JS.API in a tool's account, where the server keeps that prefix for itself.
const toolAPI = "nodemend.api."

// toolAccount is followed by a tool's name.
const toolAccount = "TOOL_"

var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Client is another tool's credential on the embedded server.
type Client struct {
	Passwords secret.Source
	// Publish lets it send its own events, and Watch see changes as they happen. Follow lets it read them
	// through a durable consumer of its name.
	Publish, Watch, Follow bool
}

// toolUser has an account that imports what the tool may use, and nothing else of the store's.
func toolUser(home *server.Account, stream, name string, client Client) (*server.User, error) {
	if !toolName.MatchString(name) {
		return nil, errors.New("a name is 1 to 64 letters, digits, dashes and underscores")
	}
	passwords, err := client.Passwords()
	if err != nil {
		return nil, err
	}
	if slices.Contains(passwords, "") {
		return nil, errors.New("its password is empty")
	}
	account := server.NewAccount(toolAccount + name)
	publish := &server.SubjectPermission{}
	subscribe := &server.SubjectPermission{Allow: []string{nats.InboxPrefix + name + ".>"}}
	var failures []error
	offer := func(subject, as string, answers server.ServiceRespType) {
		publish.Allow = append(publish.Allow, as)
		failures = append(failures, home.AddServiceExportWithResponse(subject, answers, nil), account.AddServiceImport(home, as, subject))
	}
	if client.Publish {
		own := bus.SubjectExternal + name
		offer(own, own, server.Singleton)
		offer(own+".>", own+".>", server.Singleton)
	}
	if client.Watch {
		subscribe.Allow = append(subscribe.Allow, watched...)
		for _, subject := range watched {
			failures = append(failures, account.AddStreamImport(home, subject, ""))
		}
	}
	if client.Follow {
		consumer := stream + "." + name
		offer("$JS.API.CONSUMER.INFO."+consumer, toolAPI+"CONSUMER.INFO."+consumer, server.Singleton)
		offer("$JS.API.CONSUMER.MSG.NEXT."+consumer, toolAPI+"CONSUMER.MSG.NEXT."+consumer, server.Streamed)
		// An acknowledgement's subject has two forms, by the server's release.
		for _, acks := range []string{"$JS.ACK." + consumer + ".>", "$JS.ACK._.*." + consumer + ".>"} {
			offer(acks, acks, server.Singleton)
		}
	}
	if len(publish.Allow) == 0 {
		publish.Deny = []string{">"} // an empty list would allow all
	}
	return &server.User{Username: name, Account: account, Permissions: &server.Permissions{Publish: publish, Subscribe: subscribe}}, errors.Join(failures...)
}
