// Package rawio reads and writes TCP sockets without announcing each system
// call to Go's scheduler. The calls never block, but a write on loopback
// delivers its packet too, and lasts long enough for the scheduler to wake
// its monitor and hand the processor to another thread.
package rawio
