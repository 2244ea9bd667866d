package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"aner-kernel/cmd/internal/pyenv"
	"aner-kernel/cmd/internal/runflags"
	"aner-kernel/kernelspec"
)

const defaultName = "aner"

func install(args []string) error {
	flags := newFlags("install")
	where := addLocation(flags)
	displayName := flags.String("display-name", "", "the `TEXT` that launchers show (default: from the name)")
	runFlags := runflags.Add(flags)
	if err := parseOnlyFlags(flags, args); err != nil {
		return err
	}
	if _, err := runFlags.Options(); err != nil {
		return wrongCall{err}
	}
	dataDir, err := where.dataDir()
	if err != nil {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return fmt.Errorf("cannot find this program's own path: %w", err)
	}
	if *displayName == "" && where.name != defaultName {
		*displayName = "Aner (" + where.name + ")"
	}
	dir, err := kernelspec.Install(dataDir, kernelspec.Spec{
		Name:        where.name,
		DisplayName: *displayName,
		Argv:        append([]string{program, "serve", "{connection_file}"}, runFlags.Args()...),
	})
	if err != nil {
		return fmt.Errorf("cannot install the kernelspec: %w", err)
	}
	fmt.Printf("Installed the kernelspec %s in %s\n", filepath.Base(dir), dir)
	return nil
}

func uninstall(args []string) error {
	flags := newFlags("uninstall")
	where := addLocation(flags)
	if err := parseOnlyFlags(flags, args); err != nil {
		return err
	}
	dataDir, err := where.dataDir()
	if err != nil {
		return err
	}
	dir, err := kernelspec.Uninstall(dataDir, where.name)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no kernelspec in %s%s", dir, installedElsewhere())
	}
	if err != nil {
		return fmt.Errorf("cannot remove the kernelspec: %w", err)
	}
	fmt.Printf("Removed the kernelspec %s from %s\n", filepath.Base(dir), dir)
	return nil
}

func installedElsewhere() string {
	specs := pyenv.Kernelspecs()
	if len(specs) == 0 {
		return ""
	}
	hint := "\nChoose one of these with --name and --user, --sys-prefix or --prefix:"
	for _, spec := range specs {
		hint += "\n  " + spec.Dir
	}
	return hint
}
