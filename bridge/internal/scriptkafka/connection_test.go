package scriptkafka

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/stretchr/testify/require"
	"software.sslmate.com/src/go-pkcs12"
)

// stores has a server's own certificate and key in every format.
type stores struct {
	address          string
	certificate, key string
	// These are paths.
	trustJKS, keyJKS, trustPKCS12, keyPKCS12 string
}

func newStores(t *testing.T) stores {
	server := httptest.NewUnstartedServer(nil)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	certificate, key := server.Certificate(), server.TLS.Certificates[0].PrivateKey
	save := func(contents []byte, err error) string {
		require.NoError(t, err)
		path := filepath.Join(t.TempDir(), "store")
		require.NoError(t, os.WriteFile(path, contents, 0o600))
		return path
	}
	saveJKS := func(entries keystore.KeyStore) string {
		var contents bytes.Buffer
		err := entries.Store(&contents, []byte("sesame"))
		return save(contents.Bytes(), err)
	}
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	entry := keystore.Certificate{Type: "X509", Content: certificate.Raw}
	trusted, own := keystore.New(), keystore.New()
	require.NoError(t, trusted.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: entry}))
	require.NoError(t, own.SetPrivateKeyEntry("own", keystore.PrivateKeyEntry{PrivateKey: encodedKey, CertificateChain: []keystore.Certificate{entry}}, []byte("barley")))
	return stores{
		address:     server.Listener.Addr().String(),
		certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})),
		key:         string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})),
		trustJKS:    saveJKS(trusted),
		keyJKS:      saveJKS(own),
		trustPKCS12: save(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{certificate}, "sesame")),
		keyPKCS12:   save(pkcs12.Modern.Encode(key, certificate, nil, "sesame")),
	}
}

func (s stores) handshake(e encryption, host string) error {
	config, err := e.config()
	if err != nil {
		return err
	}
	config.ServerName = host
	connection, err := tls.Dial("tcp", s.address, config)
	if err != nil {
		return err
	}
	return connection.Close()
}

func TestEveryFormatOfStore(t *testing.T) {
	s := newStores(t)
	for _, trust := range []store{
		{Text: s.certificate},
		{Text: strings.ReplaceAll(s.certificate, "\n", " ")},
		{Location: s.trustJKS},
		{Location: s.trustJKS, Password: "sesame"},
		{Location: s.keyJKS, Password: "sesame"},
		{Location: s.trustPKCS12, Password: "sesame"},
		{Location: s.keyPKCS12, Password: "sesame"},
	} {
		require.NoError(t, s.handshake(encryption{Truststore: &trust, ChecksHost: true}, "127.0.0.1"))
	}
	want, err := tls.X509KeyPair([]byte(s.certificate), []byte(s.key))
	require.NoError(t, err)
	for _, keys := range []store{
		{Text: s.certificate + s.key},
		{Location: s.keyJKS, Password: "sesame", KeyPassword: "barley"},
		{Location: s.keyPKCS12, Password: "sesame"},
	} {
		config, err := encryption{Keystore: &keys}.config()
		require.NoError(t, err)
		require.Equal(t, want.Certificate, config.Certificates[0].Certificate)
		require.Equal(t, want.PrivateKey, config.Certificates[0].PrivateKey)
	}
}

func TestTheChainIsCheckedEvenIfTheHostIsNot(t *testing.T) {
	s := newStores(t)
	trust := &store{Text: s.certificate}
	require.ErrorContains(t, s.handshake(encryption{Truststore: trust, ChecksHost: true}, "other.invalid"), "not other.invalid")
	require.NoError(t, s.handshake(encryption{Truststore: trust}, "other.invalid"))
	require.ErrorContains(t, s.handshake(encryption{}, "127.0.0.1"), "certificate")
}

func TestABadStoreIsExplainedWithNoSecret(t *testing.T) {
	s := newStores(t)
	for complaint, e := range map[string]encryption{
		"absent.jks":            {Truststore: &store{Location: "absent.jks"}},
		"holds no certificate":  {Truststore: &store{Text: s.key}},
		"its password is wrong": {Truststore: &store{Location: s.trustJKS, Password: "barley"}},
		"password incorrect":    {Keystore: &store{Location: s.keyPKCS12, Password: "barley"}},
		"ssl.key.password":      {Keystore: &store{Location: s.keyJKS, Password: "sesame"}},
		"holds no private key":  {Keystore: &store{Location: s.trustJKS, Password: "sesame"}},
		"openssl pkcs12":        {Keystore: &store{Text: strings.ReplaceAll(s.key, "PRIVATE", "ENCRYPTED PRIVATE")}},
	} {
		_, err := e.config()
		require.ErrorContains(t, err, complaint)
		require.NotRegexp(t, "sesame|barley|BEGIN", err.Error())
	}
}
