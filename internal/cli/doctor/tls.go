package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/lib/secret"
	"github.com/nodemend/nodemend/internal/lib/text"
)

const renewWithin = 7 * 24 * time.Hour

func (x *exam) hasCertificates() bool {
	return x.config.TLS.CertFile != "" || x.config.NATSCertFile != ""
}

func (x *exam) checkCertificates(context.Context) findings {
	return append(x.checkCertificate("tls", x.config.TLS.CertFile, x.config.TLS.KeyFile), x.checkCertificate("nats.tls", x.config.NATSCertFile, x.config.NATSKeyFile)...)
}

func (x *exam) checkCertificate(section, certFile, keyFile string) findings {
	if certFile == "" {
		return nil
	}
	leaf, err := secret.Leaf(certFile)
	if err == nil {
		_, err = secret.ServerTLS(certFile, keyFile, zerolog.Nop())
	}
	if err != nil {
		return failedWith(err, fmt.Sprintf("give %s a certificate and its key, in PEM, which %s may read", section, x.user))
	}
	renew := "replace " + certFile + " and its key; no restart is needed"
	end := text.Time(leaf.NotAfter)
	// A certificate that lives for a day is not always about to end.
	switch left := time.Until(leaf.NotAfter); {
	case left <= 0:
		return failed("the certificate of "+section+" ended at "+end, renew)
	case left < min(renewWithin, leaf.NotAfter.Sub(leaf.NotBefore)/5):
		return warned("the certificate of "+section+" ends at "+end, renew)
	}
	return passed("the certificate of %s is good until %s", section, end)
}
