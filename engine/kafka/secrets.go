package kafka

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
)

// tlsSetting takes its certificates from the files that the environment names.
func tlsSetting(value string) ([]Option, error) {
	config := &tls.Config{}
	if path := os.Getenv("TRANSOM_KAFKA_CA_FILE"); path != "" {
		config.RootCAs = x509.NewCertPool()
		authorities, err := os.ReadFile(path)
		if err != nil || !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, errors.Join(fmt.Errorf("%s holds no PEM certificate", path), err)
		}
	}
	if path := os.Getenv("TRANSOM_KAFKA_CERT_FILE"); path != "" {
		own, err := tls.LoadX509KeyPair(path, os.Getenv("TRANSOM_KAFKA_KEY_FILE"))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{own}
	}
	return switchSetting(TLS(config))(value)
}

// saslSetting takes its login from the environment.
func saslSetting(mechanism string) ([]Option, error) {
	user := os.Getenv("TRANSOM_KAFKA_USER")
	password := os.Getenv("TRANSOM_KAFKA_PASSWORD")
	if path := os.Getenv("TRANSOM_KAFKA_PASSWORD_FILE"); path != "" {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		password = strings.TrimRight(string(text), "\r\n")
	}
	if user == "" || password == "" {
		return nil, errors.New("set TRANSOM_KAFKA_USER, and TRANSOM_KAFKA_PASSWORD or TRANSOM_KAFKA_PASSWORD_FILE")
	}
	return []Option{SASL(mechanism, user, password)}, nil
}
