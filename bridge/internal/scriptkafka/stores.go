package scriptkafka

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// A store is a truststore or a keystore, as PEM, JKS or PKCS12. Its contents say which.
type store struct {
	// Location is empty if Text has the contents.
	Location    string `json:"location"`
	Text        string `json:"text"`
	Password    string `json:"password"`
	KeyPassword string `json:"key_password"`
}

var (
	jksMagic = []byte{0xfe, 0xed, 0xfe, 0xed}
	pemBlock = regexp.MustCompile(`(?s)(-----BEGIN [^-]+-----)(.*?)(-----END [^-]+-----)`)
)

func (s store) contents() ([]byte, error) {
	if s.Location == "" {
		return []byte(s.Text), nil
	}
	return os.ReadFile(s.Location)
}

// tidyPEM returns nil for another format. Java lets a block be indented, or lie on one line, and Go does not.
func tidyPEM(contents []byte) (tidy []byte) {
	for _, parts := range pemBlock.FindAllSubmatch(contents, -1) {
		tidy = fmt.Appendf(tidy, "%s\n%s\n%s\n", parts[1], strings.Join(strings.Fields(string(parts[2])), "\n"), parts[3])
	}
	return tidy
}

func (s store) failed(kind string, err error) error {
	return fmt.Errorf("cannot use the Kafka %s %s; check the ssl.%s properties: %w", kind, cmp.Or(s.Location, "in the script"), kind, err)
}

func (s store) authorities() (*x509.CertPool, error) {
	contents, err := s.contents()
	if err != nil {
		return nil, s.failed("truststore", err)
	}
	pool := x509.NewCertPool()
	if pool.AppendCertsFromPEM(tidyPEM(contents)) {
		return pool, nil
	}
	var trusted []*x509.Certificate
	if bytes.HasPrefix(contents, jksMagic) {
		trusted, err = s.trustedInJKS(contents)
	} else if tidyPEM(contents) == nil {
		trusted, err = s.trustedInPKCS12(contents)
	}
	if err == nil && len(trusted) == 0 {
		err = errors.New("it holds no certificate")
	}
	if err != nil {
		return nil, s.failed("truststore", err)
	}
	return poolOf(trusted), nil
}

// trustedInPKCS12 also takes a keystore, whose certificates Java trusts too.
func (s store) trustedInPKCS12(contents []byte) ([]*x509.Certificate, error) {
	if _, own, others, err := pkcs12.DecodeChain(contents, s.Password); err == nil {
		return append(others, own), nil
	}
	return pkcs12.DecodeTrustStore(contents, s.Password)
}

func (s store) trustedInJKS(contents []byte) ([]*x509.Certificate, error) {
	entries, err := s.loadJKS(contents)
	// The password only guards the file's integrity, which Java does not check if there is none.
	if err != nil && (s.Password != "" || len(entries.Aliases()) == 0) {
		return nil, err
	}
	var encoded []byte
	for _, alias := range entries.Aliases() {
		if entry, err := entries.GetTrustedCertificateEntry(alias); err == nil {
			encoded = append(encoded, entry.Certificate.Content...)
		} else if chain, _ := entries.GetPrivateKeyEntryCertificateChain(alias); len(chain) > 0 {
			encoded = append(encoded, chain[0].Content...)
		}
	}
	return x509.ParseCertificates(encoded)
}

func (s store) loadJKS(contents []byte) (keystore.KeyStore, error) {
	entries := keystore.New(keystore.WithOrderedAliases())
	if err := entries.Load(bytes.NewReader(contents), []byte(s.Password)); err != nil {
		return entries, fmt.Errorf("its password is wrong, or it is damaged: %w", err)
	}
	return entries, nil
}

func (s store) identity() (own tls.Certificate, _ error) {
	contents, err := s.contents()
	text := tidyPEM(contents)
	switch {
	case err != nil:
	case bytes.Contains(text, []byte("ENCRYPTED")):
		err = errors.New("an encrypted PEM key is not supported; convert it with: openssl pkcs12 -export -in keystore.pem -out keystore.p12")
	case text != nil:
		own, err = tls.X509KeyPair(text, text)
	case bytes.HasPrefix(contents, jksMagic):
		own, err = s.identityInJKS(contents)
	default:
		own, err = s.identityInPKCS12(contents)
	}
	if err != nil {
		return own, s.failed("keystore", err)
	}
	return own, nil
}

func (s store) identityInPKCS12(contents []byte) (tls.Certificate, error) {
	key, leaf, others, err := pkcs12.DecodeChain(contents, s.Password)
	if err != nil {
		return tls.Certificate{}, err
	}
	own := tls.Certificate{PrivateKey: key, Certificate: [][]byte{leaf.Raw}}
	for _, other := range others {
		own.Certificate = append(own.Certificate, other.Raw)
	}
	return own, nil
}

func (s store) identityInJKS(contents []byte) (own tls.Certificate, _ error) {
	entries, err := s.loadJKS(contents)
	if err != nil {
		return own, err
	}
	for _, alias := range entries.Aliases() {
		if !entries.IsPrivateKeyEntry(alias) {
			continue
		}
		entry, err := entries.GetPrivateKeyEntry(alias, []byte(cmp.Or(s.KeyPassword, s.Password)))
		if err != nil {
			return own, fmt.Errorf("ssl.key.password does not open its key: %w", err)
		}
		for _, certificate := range entry.CertificateChain {
			own.Certificate = append(own.Certificate, certificate.Content)
		}
		own.PrivateKey, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey)
		return own, err
	}
	return own, errors.New("it holds no private key")
}
