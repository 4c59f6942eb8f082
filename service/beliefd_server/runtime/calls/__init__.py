"""How a server runs a call: admission, thread pools and deadlines."""
