"""Messages, topics and sockets: the only package that imports zmq."""
