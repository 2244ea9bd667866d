package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"aner-kernel/cmd/internal/runflags"
	"aner-kernel/protocol"
	"aner-kernel/session"
)

func serve(args []string) error {
	flags := newFlags("serve FILE")
	runFlags := runflags.Add(flags)
	if err := parse(flags, args); err != nil {
		return err
	}
	// Further arguments are ignored: `jupyter run` appends the files that it is about to send.
	if flags.NArg() == 0 {
		return wrongCall{errors.New("serve needs the connection file that Jupyter wrote: aner-kernel serve FILE")}
	}
	options, err := runFlags.Options()
	if err != nil {
		return wrongCall{err}
	}
	options.MaxOutput = cmp.Or(options.MaxOutput, runflags.KernelMaxOutput)

	connection, err := protocol.ReadConnection(flags.Arg(0))
	if err != nil {
		return err
	}
	// The session is never closed: it ends with the process, and a cell that ignores its interrupt may still use it.
	notebook, err := session.New(options)
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, nil)).With("program", "aner-kernel")
	return serveUntilStopped(connection, newKernel(notebook, log))
}

func serveUntilStopped(connection protocol.Connection, kernel protocol.Kernel) error {
	// Without this, writing the log to a closed pipe would end the process.
	signal.Ignore(syscall.SIGPIPE)
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()

	server, err := protocol.Listen(connection, kernel)
	if err != nil {
		return err
	}
	go func() {
		for range interrupts {
			server.Interrupt()
		}
	}()
	// Jupyter leaves this variable out when a kernel is meant to outlive its launcher.
	if parent, err := strconv.Atoi(os.Getenv("JPY_PARENT_PID")); err == nil && parent > 0 {
		go func() {
			if awaitExit(parent) {
				kernel.Log.Info("stopping, because the process that started the kernel has ended")
				stop()
			}
		}()
	}
	server.Serve(ctx)
	return nil
}
