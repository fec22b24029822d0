package wire

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// UserPrefix is followed by the node's name in an agent's user name. No tool's name has a dot.
const UserPrefix = "agent."

// minSecret matters because whoever holds one node's password can guess at the secret offline.
const minSecret = 24

// CheckSecret refuses a secret that is too short to derive passwords from.
func CheckSecret(secret string) error {
	if len(secret) < minSecret {
		return fmt.Errorf("nats.agent_secret_file must hold at least %d random characters, as from `openssl rand -hex 32`", minSecret)
	}
	return nil
}

// Password derives the password of one node's agent, so that the server needs no list of nodes.
func Password(secret, node string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(UserPrefix + node))
	return hex.EncodeToString(mac.Sum(nil))
}
