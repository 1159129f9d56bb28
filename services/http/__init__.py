"""The HTTP service and its client. The client's modules import nothing of the server's."""
