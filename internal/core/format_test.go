package core_test

import (
	"testing"

	"github.com/nodemend/nodemend/internal/core"
)

func TestARecordOfANewerFormatIsRefused(t *testing.T) {
	if _, err := core.NewDecoder().Decode([]byte(`{"version": 2}`), []byte(`{}`)); err == nil {
		t.Error("it was restored")
	}
}

func TestAnIdentityOfANewerFormatIsRefusedByItsVersion(t *testing.T) {
	const want = `the stored identity of "gpu-1" has version 2; this release reads version 1`
	err := core.New(core.Settings{}, newSuite(t).Policy()).RestoreMachine([]byte(`{"version": 2, "node": "gpu-1"}`))
	if err == nil || err.Error() != want {
		t.Errorf("got %v; want %s", err, want)
	}
}
