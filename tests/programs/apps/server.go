// Drains on the first TERM or INT, and dies of a second.
package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func answer(response http.ResponseWriter, request *http.Request) {
	if request.URL.Path == "/" {
		io.WriteString(response, "first-edition")
		return
	}
	os.WriteFile("started", nil, 0o666)
	for _, err := os.Stat("release"); err != nil; _, err = os.Stat("release") {
		time.Sleep(50 * time.Millisecond)
	}
	io.WriteString(response, "finished")
}

func main() {
	stops := make(chan os.Signal, 2)
	signal.Notify(stops, syscall.SIGTERM, syscall.SIGINT)
	listener, _ := net.Listen("unix", "http.sock")
	server := &http.Server{Handler: http.HandlerFunc(answer)}
	go server.Serve(listener)
	<-stops
	go func() {
		<-stops
		os.Exit(1)
	}()
	server.Shutdown(context.Background())
	os.WriteFile("http.saved", nil, 0o666)
}
