package main

import "golang.org/x/sys/windows"

// awaitExit returns true once the process has ended, or false if it cannot be watched.
// On Windows, Jupyter names its process by an inherited handle, not by its id.
func awaitExit(handle int) bool {
	event, err := windows.WaitForSingleObject(windows.Handle(handle), windows.INFINITE)
	return err == nil && event == windows.WAIT_OBJECT_0
}
