package ingest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/store"
)

func TestAnAddressThatFloodsIsRefusedAndNoOtherIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored := 0
		handler := Webhook(sinkFunc(func(_ context.Context, delivery store.Delivery) error {
			stored += len(delivery.Events)
			return nil
		}), zerolog.Nop())
		postFrom := func(address string) *httptest.ResponseRecorder {
			answer, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(group(firing)))
			request.RemoteAddr = address + ":1234"
			handler.ServeHTTP(answer, request)
			return answer
		}
		if !handler.(*webhook).rates.Allow("192.0.2.1", alertBurst-1) { // as its earlier webhooks would have
			t.Fatal("a storm within the limit is refused")
		}
		wantAnswer(t, postFrom("192.0.2.1"), http.StatusOK, `"stored":1`)
		wantAnswer(t, postFrom("192.0.2.1"), http.StatusTooManyRequests, "1000000 alerts at once, and then 10000 a second")
		wantAnswer(t, postFrom("192.0.2.2"), http.StatusOK, `"stored":1`)
		time.Sleep(time.Second)
		wantAnswer(t, postFrom("192.0.2.1"), http.StatusOK, `"stored":1`)
		if stored != 3 {
			t.Errorf("%d alerts were stored", stored)
		}
	})
}
