package process

// A Server is a worker as one supervisor sees it: a whole [Worker], or a [Tenant] of one that is shared.
type Server interface {
	Socket() string
	// Credential is what each stream must show a shared worker. It is empty for any other.
	Credential() string
	Exited() <-chan struct{}
	// Death describes a worker that has exited.
	Death() error
	Close() error
}

// Credential implements Server.
func (*Worker) Credential() string { return "" }
