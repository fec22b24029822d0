package api

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/lib/secret"
)

// Without TLS, anyone may be listening on nodemend's port while it is down. So our own client never sends
// the token there. It first has the listener prove that it knows the token, and then signs one request with
// the key that they agreed on. A listener that relays all this to a real nodemend gains only that request.
//
// Of a person's token nodemend knows only the hash, so the proof is of that. The request then brings the token's
// secret, masked by the key, or a copy of the store would be enough to log in.
const (
	proofPath   = "/-/proof"
	proofScheme = "Nodemend"
	// headerNoSession is on a 401 from a replica that did not make the proof: behind a load balancer, or after a restart.
	headerNoSession = "Nodemend-No-Session"

	maxProofBytes = 1 << 10
	// maxProofs is the number of tokens during a rotation. Each is one guess for a listener that is not nodemend.
	maxProofs       = 2
	maxSessions     = 4096
	sessionLifetime = time.Minute

	signedProof, signedRequest, signedMask = "proof", "request", "mask"
)

// ErrUnproven means that the listener did not show that it knows the token, so that no request was sent.
var ErrUnproven = errors.New("has not shown that it is nodemend with this token, so it was sent nothing")

type challenge struct {
	Share string `json:"share"`
	// TokenID is set for a person's token.
	TokenID string `json:"token_id,omitempty"`
}

// proofs has one proof for each operator's token that is accepted.
type proofs struct {
	Proofs []proof `json:"proofs"`
}

type proof struct {
	Session   string `json:"session"`
	Share     string `json:"share"`
	Signature string `json:"signature"`
}

// sessions holds the key of each recent proof, until its one request comes.
type sessions struct {
	mu   sync.Mutex
	byID map[string]session
	ring [maxSessions]string
	next int
}

type session struct {
	key secret.Key
	// token is the shared one, unless tokenID is set.
	token, tokenID string
	began          time.Time
}

func newSessions() *sessions { return &sessions{byID: map[string]session{}} }

func (s *sessions) add(begun session) (id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id = rand.Text()
	delete(s.byID, s.ring[s.next])
	s.ring[s.next] = id
	s.next = (s.next + 1) % maxSessions
	s.byID[id] = begun
	return id
}

func (s *sessions) take(id string) (session, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, known := s.byID[id]
	delete(s.byID, id)
	return found, known && time.Since(found.began) < sessionLifetime
}

func (o Options) prove(r *http.Request) (proofs, error) {
	var asked challenge
	if err := json.NewDecoder(io.LimitReader(r.Body, maxProofBytes)).Decode(&asked); err != nil {
		return proofs{}, badRequest("the body is not the JSON of a challenge: %v", err)
	}
	if o.OperatorTokens == nil {
		return proofs{}, problem{"it has no auth.operator_token_file; restart it if that is new", http.StatusForbidden}
	}
	tokens, err := o.provable(r.Context(), asked.TokenID)
	if err != nil {
		return proofs{}, err
	}
	var answer proofs
	for _, token := range tokens {
		exchange, err := secret.NewExchange(token)
		if err != nil {
			return proofs{}, err
		}
		key, err := exchange.Key(unhex(asked.Share))
		if err != nil {
			return proofs{}, badRequest("%v", err)
		}
		answer.Proofs = append(answer.Proofs, proof{
			Session: o.sessions.add(session{key, token, asked.TokenID, time.Now()}),
			Share:   hex.EncodeToString(exchange.Share), Signature: hex.EncodeToString(key.Sign(signedProof)),
		})
	}
	return answer, nil
}

// provable gives the shared tokens, or the hash of a person's.
func (o Options) provable(ctx context.Context, tokenID string) ([]string, error) {
	if tokenID == "" {
		tokens, err := o.OperatorTokens()
		if err != nil {
			return nil, o.unreadable(operatorKey, err)
		}
		return tokens, nil
	}
	switch token, err := o.FindToken(ctx, tokenID); {
	case err != nil:
		return nil, o.unreadable("the stored tokens", err)
	case token.Hash == "":
		return nil, errUnknownToken
	default:
		return []string{token.Hash}, nil
	}
}

// open checks credentials of the form "SESSION BODY-HASH SIGNATURE [MASKED-SECRET]", and gives the shared token that
// they stand for, or the parts of a person's. It gives neither for bad ones, and reads a body only for a good signature.
func (s *sessions) open(w http.ResponseWriter, r *http.Request, credentials string) (shared, tokenID, personal string) {
	fields := append(strings.Fields(credentials), "") // the shared token has no masked secret
	if len(fields) < 4 {
		return "", "", ""
	}
	id, bodyHash, signature, masked := fields[0], fields[1], unhex(fields[2]), unhex(fields[3])
	found, known := s.take(id)
	if !known {
		w.Header().Set(headerNoSession, "true")
		return "", "", ""
	}
	if !found.key.Signed(signature, signedRequest, r.Method, r.URL.RequestURI(), bodyHash) {
		return "", "", ""
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxOrderBytes+1))
	r.Body = io.NopCloser(bytes.NewReader(body))
	switch {
	case err != nil || hashOf(body) != bodyHash:
		return "", "", ""
	case found.tokenID == "":
		return found.token, "", ""
	}
	return "", found.tokenID, string(mask(found.key, masked))
}

// mask hides a secret of up to 32 bytes, or uncovers it. A key is used only once.
func mask(key secret.Key, data []byte) []byte {
	pad := key.Sign(signedMask)
	return pad[:subtle.XORBytes(pad, pad, data)]
}

// sign returns the credentials for one request, once the listener has proved itself.
func (c *Client) sign(ctx context.Context, token string, request *http.Request, body []byte) (string, error) {
	tokenID, personal := people.Split(token)
	if tokenID != "" {
		token = people.Hash(personal)
	}
	exchange, err := secret.NewExchange(token)
	if err != nil {
		return "", err
	}
	answer, err := c.askForProofs(ctx, challenge{hex.EncodeToString(exchange.Share), tokenID})
	if err != nil {
		return "", err
	}
	for _, p := range answer.Proofs[:min(len(answer.Proofs), maxProofs)] {
		if key, err := exchange.Key(unhex(p.Share)); err == nil && key.Signed(unhex(p.Signature), signedProof) {
			bodyHash := hashOf(body)
			signature := key.Sign(signedRequest, request.Method, request.URL.RequestURI(), bodyHash)
			return strings.TrimSpace(fmt.Sprintf("%s %s %s %x %x", proofScheme, p.Session, bodyHash, signature, mask(key, []byte(personal)))), nil
		}
	}
	return "", c.unproven(errors.New("it is another program, or has another token in auth.operator_token_file"))
}

func (c *Client) askForProofs(ctx context.Context, asked challenge) (answer proofs, err error) {
	body, err := json.Marshal(asked)
	if err != nil {
		return answer, err
	}
	request, err := c.newRequest(ctx, http.MethodPost, proofPath, body)
	if err != nil {
		return answer, err
	}
	response, err := c.do(request, c.timeout)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return answer, c.unproven(c.refusalIn(response))
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxProofBytes)).Decode(&answer); err != nil {
		return answer, c.unproven(errors.New("its answer is no proof"))
	}
	return answer, nil
}

func (c *Client) unproven(cause error) error {
	return fmt.Errorf("what listens at %s %w: %w", c.address, ErrUnproven, cause)
}

// hashOf leaves out what lies past the limit of a body, which is refused for its size.
func hashOf(body []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(body[:min(len(body), maxOrderBytes+1)]))
}

// unhex returns nil for bad input, which is then no share and no signature.
func unhex(s string) []byte {
	data, err := hex.DecodeString(s)
	if err != nil {
		return nil
	}
	return data
}
