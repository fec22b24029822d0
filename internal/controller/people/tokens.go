// Package people has each person's token, and the audit of who ordered what. Both are stored beside the core's state.
package people

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodemend/nodemend/internal/store"
)

// Role is what a person may do.
type Role string

// A reader sees everything and changes nothing. An operator also gives orders.
const (
	Reader   Role = "reader"
	Operator Role = "operator"
)

const (
	// maxTokens counts revoked ones too. The oldest of those is dropped to make room.
	maxTokens = 2000

	tokenPrefix = "nmt"
	idLength    = 10
)

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN._@+-]{0,79}$`)

// Token is what is known of one, without its secret.
type Token struct {
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	AddedAt   time.Time `json:"added_at"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
	// Suspended is set from a restore until somebody resumes the token, since it may have been revoked after the backup.
	Suspended bool `json:"suspended,omitempty"`
}

// Revoked reports whether the token has been revoked.
func (t Token) Revoked() bool { return !t.RevokedAt.IsZero() }

// Validate checks the name and the role.
func (t Token) Validate() error {
	if !validName.MatchString(t.Name) {
		return fmt.Errorf("%.100q cannot be a token's name: use up to 80 letters, digits and . _ @ + -", t.Name)
	}
	if t.Role != Reader && t.Role != Operator {
		return fmt.Errorf("the role is %.40q; want %s or %s", t.Role, Reader, Operator)
	}
	return nil
}

// Hashed is a token as it is stored. One that is revoked stays, so that the audit can name who still tries it.
type Hashed struct {
	Token
	ID   string `json:"id"`
	Hash string `json:"sha256"`
}

// Split takes a person's token apart. The id is no secret. It is "" for any other token.
func Split(token string) (id, secret string) {
	if parts := strings.Split(token, "_"); len(parts) == 3 && parts[0] == tokenPrefix && len(parts[1]) == idLength {
		return parts[1], parts[2]
	}
	return "", ""
}

// Hash needs no salt and no slowness, since a secret has 130 random bits.
func Hash(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// Tokens is safe for concurrent use. The zero value has none.
type Tokens struct {
	mu  sync.RWMutex
	all []Hashed
}

// Restore takes the data of store.TokensRecord, which may be empty.
func (t *Tokens) Restore(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := json.Unmarshal(data, &t.all); err != nil {
		return fmt.Errorf("the stored tokens cannot be read: %w", err)
	}
	return nil
}

// Record is what to store after a change.
func (t *Tokens) Record() (store.Record, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	data, err := json.Marshal(t.all)
	return store.Record{ID: store.TokensRecord, Data: data, Machine: true}, err
}

// Find gives the zero value for an unknown id.
func (t *Tokens) Find(id string) Hashed {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if i := slices.IndexFunc(t.all, func(h Hashed) bool { return h.ID == id }); i >= 0 {
		return t.all[i]
	}
	return Hashed{}
}

// List gives them oldest first.
func (t *Tokens) List() []Token {
	t.mu.RLock()
	defer t.mu.RUnlock()
	list := make([]Token, len(t.all))
	for i, h := range t.all {
		list[i] = h.Token
	}
	return list
}

// Add makes a token and returns it. Only its hash is kept, so it cannot be shown again.
func (t *Tokens) Add(name string, role Role, now time.Time) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := t.inUse(name); i >= 0 {
		return "", fmt.Errorf("%s has a token already; for a new one, first: nodemend token revoke %[1]s", t.all[i].Name)
	}
	if len(t.all) >= maxTokens {
		oldest := slices.IndexFunc(t.all, Hashed.Revoked)
		if oldest < 0 {
			return "", fmt.Errorf("there is room for %d tokens; revoke one first", maxTokens)
		}
		t.all = slices.Delete(t.all, oldest, oldest+1)
	}
	id, secret := rand.Text()[:idLength], rand.Text()
	t.all = append(t.all, Hashed{Token{Name: name, Role: role, AddedAt: now}, id, Hash(secret)})
	return strings.Join([]string{tokenPrefix, id, secret}, "_"), nil
}

// Revoke ends the token of that name.
func (t *Tokens) Revoke(name string, now time.Time) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := t.inUse(name)
	if i < 0 {
		return fmt.Errorf("%.100q has no token in use; see nodemend token list", name)
	}
	t.all[i].RevokedAt, t.all[i].Suspended = now, false
	return nil
}

// Suspend stops every token that is not revoked, and returns those.
func (t *Tokens) Suspend() (suspended []Token) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range t.all {
		if token := &t.all[i].Token; !token.Revoked() {
			token.Suspended = true
			suspended = append(suspended, *token)
		}
	}
	return suspended
}

// Resume lets the suspended token of that name in again.
func (t *Tokens) Resume(name string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := t.inUse(name)
	if i < 0 || !t.all[i].Suspended {
		return fmt.Errorf("%.100q has no suspended token; see nodemend token list", name)
	}
	t.all[i].Suspended = false
	return nil
}

// inUse gives the index of the name's token that is not revoked, or -1. It ignores case, or one person could pass for two.
func (t *Tokens) inUse(name string) int {
	return slices.IndexFunc(t.all, func(h Hashed) bool { return strings.EqualFold(h.Name, name) && !h.Revoked() })
}
