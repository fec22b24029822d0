package core_test

import "testing"

func TestNothingIsLeftBehind(t *testing.T) { playFiles(t, "testdata/safety/rule30-*.yaml") }
