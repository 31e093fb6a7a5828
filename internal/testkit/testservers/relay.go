package testservers

import (
	"io"
	"net"
	"sync"
)

// relay stands in front of the server's port, so that Interrupt has connections
// to cut. It returns its address, and stops listening when the server dies.
func (s *Server) relay(port string) string {
	listener := s.listen()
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
