package testservers

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// relay stands in front of the server's port, so that Interrupt has connections
// to cut. It returns its address, and stops listening when the server dies.
func (s *Server) relay(port string) string { return s.relayFrom(s.listen(), port) }

func (s *Server) relayFrom(listener net.Listener, port string) string {
	var open sync.Map
	s.interrupt = func() {
		for conn := range open.Range {
			_ = conn.(net.Conn).Close()
		}
	}
	go func() {
		<-s.exited
		_ = listener.Close()
		s.interrupt()
	}()
	serve := func(client net.Conn) {
		open.Store(client, nil)
		defer open.Delete(client)
		defer client.Close()
		server, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			return
		}
		defer server.Close()
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.(*net.TCPConn).CloseWrite()
		}()
		_, _ = io.Copy(client, server)
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(client)
		}
	}()
	return listener.Addr().String()
}

// An Interceptor answers a request in an object store's place, or passes it to server.
type Interceptor func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Intercept puts a proxy in front of an object store for the length of t, to
// make faults that the server cannot. The result has only a URL and an Env.
func (s *Server) Intercept(t testing.TB, intercept Interceptor) *Server {
	proxy := httptest.NewServer(s.Proxy(t, intercept))
	t.Cleanup(proxy.Close)
	front := &Server{URL: s.URL}
	for _, pair := range s.Env {
		front.Env = append(front.Env, strings.ReplaceAll(pair, s.address(), proxy.Listener.Addr().String()))
	}
	return front
}

// Proxy is the handler behind Intercept. It changes nothing that a signature covers.
func (s *Server) Proxy(t testing.TB, intercept Interceptor) http.Handler {
	address, transport := s.address(), &http.Transport{DisableCompression: true}
	t.Cleanup(transport.CloseIdleConnections)
	server := &httputil.ReverseProxy{
		Transport: transport, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", address },
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, server) })
}

// address is where Env sends an object store's clients.
func (s *Server) address() string {
	return regexp.MustCompile(`(\d+\.){3}1:\d+`).FindString(strings.Join(s.Env, " "))
}
