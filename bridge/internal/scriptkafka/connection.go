package scriptkafka

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
	"strings"

	"github.com/transom/transom/engine/kafka"
	"github.com/transom/transom/internal/topics"
)

// errUnreadable gives no cause, since that could quote a password.
var errUnreadable = errors.New("the settings of a Kafka connector cannot be read")

// A connection is what sources and sinks share. It holds secrets, so it must never be printed.
type connection struct {
	Brokers string      `json:"brokers"`
	TLS     *encryption `json:"tls"`
	SASL    *login      `json:"sasl"`
	// Creates is set if the brokers are asked to make a topic that is absent.
	Creates bool `json:"creates"`
}

type login struct {
	Mechanism string `json:"mechanism"`
	User      string `json:"user"`
	Password  string `json:"password"`
}

type encryption struct {
	Truststore *store `json:"truststore"`
	Keystore   *store `json:"keystore"`
	ChecksHost bool   `json:"checks_host"`
}

func (c connection) options() (options []kafka.Option, _ error) {
	if c.SASL != nil {
		options = append(options, kafka.SASL(c.SASL.Mechanism, c.SASL.User, c.SASL.Password))
	}
	if c.TLS == nil {
		return options, nil
	}
	config, err := c.TLS.config()
	return append(options, kafka.TLS(config)), err
}

func (c connection) sharesBroker(other connection) bool {
	own := strings.Split(c.Brokers, ",")
	return slices.ContainsFunc(strings.Split(other.Brokers, ","), func(broker string) bool { return slices.Contains(own, broker) })
}

func (c connection) adjust(connector any) {
	if c.Creates {
		connector.(topics.Creator).CreateIfAbsent()
	}
}

func (e encryption) config() (_ *tls.Config, err error) {
	config := &tls.Config{}
	if e.Truststore != nil {
		config.RootCAs, err = e.Truststore.authorities()
		if err != nil {
			return nil, err
		}
	}
	if e.Keystore != nil {
		own, err := e.Keystore.identity()
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{own}
	}
	if !e.ChecksHost { // Go checks the chain and the name together, or neither.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, config.RootCAs) }
	}
	return config, nil
}

func verifyChain(chain []*x509.Certificate, authorities *x509.CertPool) error {
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: authorities, Intermediates: poolOf(chain[1:])})
	return err
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}
