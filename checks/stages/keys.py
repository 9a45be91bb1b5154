"""Keys of the stages' state."""


def run_key(tenant: str, run_id: str) -> bytes:
    return f"{tenant}\0{run_id}\0".encode()


def attempt_key(tenant: str, run_id: str, step_id: str, attempt: int) -> bytes:
    """The name under which the stages know an event while it is under way, and its answer afterwards."""
    return f"{tenant}\0{run_id}\0{step_id}\0{attempt}".encode()


def request_key(tenant: str, request_id: str) -> bytes:
    return f"{tenant}\0\0{request_id}".encode()
