package core

import (
	"reflect"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
)

// eachTime visits every time in the value, and first gives each empty list one element.
func eachTime(v reflect.Value, path string, visit func(path string, t *time.Time)) {
	switch v.Kind() {
	case reflect.Slice:
		if v.Len() == 0 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		eachTime(v.Index(0), path, visit)
	case reflect.Struct:
		if t, isTime := v.Addr().Interface().(*time.Time); isTime {
			visit(path, t)
			return
		}
		for field, value := range v.Fields() {
			eachTime(value, path+"."+field.Name, visit)
		}
	}
}

func TestEveryTimeOfAnIncidentButSlurmsMovesWithTheClock(t *testing.T) {
	noon := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	var before bus.Incident
	eachTime(reflect.ValueOf(&before).Elem(), "", func(_ string, at *time.Time) { *at = noon })
	after := shiftIncident(before, time.Hour)
	eachTime(reflect.ValueOf(&after).Elem(), "", func(path string, at *time.Time) {
		if moved := !at.Equal(noon); moved == (path == ".FreeAt") {
			t.Errorf("%s is %s", path, at)
		}
	})
	eachTime(reflect.ValueOf(&before).Elem(), "", func(path string, at *time.Time) {
		if !at.Equal(noon) {
			t.Errorf("%s has changed in the original", path)
		}
	})
}
