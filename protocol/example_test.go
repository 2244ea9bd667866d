package protocol_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"sync"

	"github.com/go-zeromq/zmq4"

	"aner-kernel/protocol"
)

// A kernel whose language turns each cell into capitals. A real one gets its connection from ReadConnection.
func Example() {
	server, err := protocol.Listen(protocol.Connection{}, protocol.Kernel{
		Info: protocol.Info{Implementation: "shout", Language: protocol.Language{Name: "shout"}},
		Execute: func(_ context.Context, cell *protocol.Execution) (protocol.Bundle, error) {
			fmt.Printf("cell %d: %s\n", cell.Count, cell.Code)
			return protocol.Bundle{"text/plain": strings.ToUpper(cell.Code)}, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	var serving sync.WaitGroup
	serving.Go(func() { server.Serve(context.Background()) })

	// A client runs one cell and asks for a shutdown.
	shell := zmq4.NewDealer(context.Background())
	if err := shell.Dial(fmt.Sprint("tcp://127.0.0.1:", server.Connection().ShellPort)); err != nil {
		log.Fatal(err)
	}
	for _, kind := range []string{"execute_request", "shutdown_request"} {
		frames := []string{"<IDS|MSG>", "", `{"msg_type": "` + kind + `"}`, "{}", "{}", `{"code": "hello"}`}
		if err := shell.SendMulti(zmq4.NewMsgFromString(frames)); err != nil {
			log.Fatal(err)
		}
	}
	serving.Wait()
	_ = shell.Close()
	// Output: cell 1: hello
}
