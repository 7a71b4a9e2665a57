// Package s3mock serves as much of S3 as checkpoints use, on the loopback, and fails when it is told to.
package s3mock

import (
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Bucket is the only bucket that exists.
const Bucket = "bucket"

// Env gives a client credentials that are good for nothing, and keeps it from looking for others.
var Env = []string{
	"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true",
	"AWS_PROFILE=", "AWS_CONFIG_FILE=/dev/null", "AWS_SHARED_CREDENTIALS_FILE=/dev/null",
}

// A Request is a method, or LIST, with an object's name.
type Request struct{ Method, Name string }

// A Fault says how to mishandle a request. The zero value serves it.
type Fault struct {
	// Delay comes before all else.
	Delay time.Duration
	// Applied lets the request take effect, although its answer is one of those below.
	Applied bool
	// Status and Code make an error's answer.
	Status int
	Code   string
	// Reset breaks the connection, and Stall keeps it silent until the client gives up.
	Reset, Stall bool
	// Midway sends half of the answer before a Reset or a Stall.
	Midway bool
}

// A Server holds one bucket.
type Server struct {
	server *httptest.Server

	mutex   sync.Mutex
	objects map[string][]byte
	faults  func(Request) Fault
}

// Start returns a server with an empty bucket.
func Start() *Server {
	s := &Server{objects: map[string][]byte{}}
	s.server = httptest.NewServer(s)
	return s
}

// Close refuses connections from now on.
func (s *Server) Close() {
	_ = s.server.Listener.Close()
	s.server.CloseClientConnections()
	s.server.Close()
}

// Reopen follows Close. The server keeps its address and its objects.
func (s *Server) Reopen() error {
	listener, err := net.Listen("tcp", s.server.Listener.Addr().String())
	if err != nil {
		return err
	}
	s.server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
	s.server.Start()
	return nil
}

// Address returns what --checkpoint takes for a folder of the bucket.
func (s *Server) Address(folder string) string {
	return fmt.Sprintf("s3://%s/%s?region=us-east-1&use_path_style=true&endpoint=%s", Bucket, folder, s.server.URL)
}

// Fail has each request judged by a function, one at a time, or by none if it is nil.
// The function must not call the server's methods.
func (s *Server) Fail(faults func(Request) Fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.faults = faults
}

// Put stores an object.
func (s *Server) Put(name string, data []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.objects[name] = data
}

// Objects returns what the bucket holds.
func (s *Server) Objects() map[string][]byte {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.objects)
}

func (s *Server) faultOf(request Request) Fault {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.faults == nil {
		return Fault{}
	}
	return s.faults(request)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	sent, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	bucket, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	request := Request{r.Method, name}
	if r.URL.Query().Has("list-type") {
		request = Request{"LIST", r.URL.Query().Get("prefix")}
	}
	fault := s.faultOf(request)
	time.Sleep(fault.Delay)

	var status int
	var answer []byte
	isBroken := fault.Reset || fault.Stall
	switch {
	case bucket != Bucket:
		status, answer = refusal(http.StatusNotFound, "NoSuchBucket")
	case fault.Applied || fault.Midway || fault.Status == 0 && !isBroken:
		status, answer = s.apply(request, sent, r.Header.Get("If-None-Match") == "*")
	}
	if fault.Status != 0 {
		status, answer = refusal(fault.Status, fault.Code)
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
	if !isBroken {
		w.WriteHeader(status)
		_, _ = w.Write(answer)
		return
	}
	if fault.Midway && len(answer) > 0 {
		w.WriteHeader(status)
		_, _ = w.Write(answer[:len(answer)/2])
		_ = http.NewResponseController(w).Flush()
	}
	if fault.Stall {
		<-r.Context().Done()
	}
	panic(http.ErrAbortHandler)
}

func (s *Server) apply(request Request, sent []byte, ifAbsent bool) (status int, answer []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	data, exists := s.objects[request.Name]
	switch request.Method {
	case "LIST":
		return http.StatusOK, s.list(request.Name)
	case http.MethodGet, http.MethodHead:
		if !exists {
			return refusal(http.StatusNotFound, "NoSuchKey")
		}
		return http.StatusOK, data
	case http.MethodPut:
		if exists && ifAbsent {
			return refusal(http.StatusPreconditionFailed, "PreconditionFailed")
		}
		s.objects[request.Name] = sent
		return http.StatusOK, nil
	case http.MethodDelete:
		delete(s.objects, request.Name)
		return http.StatusNoContent, nil
	default:
		return refusal(http.StatusNotImplemented, "NotImplemented")
	}
}

func (s *Server) list(prefix string) []byte {
	type object struct {
		Key          string
		Size         int
		LastModified time.Time
	}
	var result struct {
		XMLName  xml.Name `xml:"ListBucketResult"`
		Contents []object
	}
	for _, name := range slices.Sorted(maps.Keys(s.objects)) {
		if strings.HasPrefix(name, prefix) {
			result.Contents = append(result.Contents, object{name, len(s.objects[name]), time.Now().UTC()})
		}
	}
	answer, _ := xml.Marshal(result)
	return answer
}

func refusal(status int, code string) (int, []byte) {
	return status, fmt.Appendf(nil, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, http.StatusText(status))
}
