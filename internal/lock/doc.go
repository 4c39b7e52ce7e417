// Package lock is what lwlock and bufstate are built from, as PostgreSQL's locks are
// from PGPROC and s_lock.c: the layouts of their words, wait lists, semaphores and
// spinning. It stands apart so that checkers can look inside a lock while importers cannot.
//
// Generic code is compiled in the package that instantiates it, which can inline
// a plain function only from a package that it imports itself. Whatever a fast
// path calls here must therefore be generic.
package lock
