"""How arguments, evidence, rows, arrays and errors are written in protobuf messages."""
