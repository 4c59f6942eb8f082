"""The way of a call through a server: admission, threads and deadlines."""
